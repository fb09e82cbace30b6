"""Errors that a user can put right, and the wording they share."""

import difflib
from collections.abc import Iterable, Sequence

_MOST_CHOICES_LISTED = 20


class InputError(ValueError):
    """A file, config or argument is at fault. The message is complete, so it is shown without a traceback."""


class ConfigError(InputError):
    """A config is at fault. `key` leads to the place, so that the file which set it can become the `source`."""

    def __init__(self, problem: str, *key: str) -> None:
        super().__init__(problem, *key)
        self.problem, self.key, self.source = problem, key, "Config"

    def __str__(self) -> str:
        return f"{self.source}: {self.problem}"


def suggest(word: object, choices: Iterable[str]) -> str:
    """Return a sentence naming the valid choice nearest to `word`, or listing the choices if none is near."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(str(word).lower(), by_lower_case, n=1, cutoff=0.6)
    if nearest:
        return f"Did you mean '{by_lower_case[nearest[0]]}'?"
    names = sorted(by_lower_case.values())
    more = ", ..." if len(names) > _MOST_CHOICES_LISTED else ""
    return f"Choose from: {', '.join(names[:_MOST_CHOICES_LISTED])}{more}."


def listed(names: Sequence[str], most: int = 5) -> str:
    """Name the first few, and count the rest."""
    return ", ".join(names[:most]) + (f", and {len(names) - most} more" if len(names) > most else "")
