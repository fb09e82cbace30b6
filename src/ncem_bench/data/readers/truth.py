"""The ways in which files write yes, no and "not known"."""

from collections.abc import Iterable

MISSING_WORDS = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null"})

# Spreadsheets translate TRUE and FALSE when they save a CSV.
_YES = {"1", "+1", "1.0", "yes", "y", "true", "t", "wahr", "vrai", "verdadero", "vero", "waar", "verdadeiro"}
_NO = {"0", "-1", "0.0", "-1.0", "no", "n", "false", "f", "falsch", "faux", "falso", "onwaar"}


def truth_value(word: str) -> int | None:
    """Return 1 for a way of writing yes, 0 for no, and None for anything else."""
    word = word.strip().casefold()
    return 1 if word in _YES else 0 if word in _NO else None


def is_yes_no(categories: Iterable[str]) -> bool:
    """Tell whether the categories are all spellings of yes and no, so that merging them loses nothing."""
    words = {category.strip().casefold() for category in categories}
    letters = words & {"y", "n", "t", "f"}
    mixed_letters = bool(letters & {"y", "n"} and letters & {"t", "f"})
    three_levels = bool(words & {"-1", "-1.0"} and words & {"0", "0.0"})
    return bool(words) and words <= _YES | _NO and not mixed_letters and not three_levels
