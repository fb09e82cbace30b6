"""Turning a p-value into a word."""

UNTESTED = "untested"
ONE_FOLD = "one fold: a t-test needs at least two"


def outcome(improvement: float, p: float, alpha: float) -> str:
    """Return `win`, `tie` or `loss`, or `untested` where the test was withheld and p is NaN."""
    if p < alpha:
        return "win" if improvement > 0 else "loss"
    return "tie" if p >= alpha else UNTESTED
