"""Turning a p-value into a word."""

from ncem_bench.metrics.registry import METRICS

UNTESTED = "untested"
ONE_FOLD = "one fold: a t-test needs at least two"


def gain(metric: str, difference: float) -> float:
    """Give a difference in `metric` the sign that makes an improvement positive."""
    return difference if METRICS[metric].higher_is_better else -difference


def outcome(improvement: float, p: float, alpha: float) -> str:
    """Return `win`, `tie` or `loss`, or `untested` where the test was withheld and p is NaN."""
    if p < alpha:
        return "win" if improvement > 0 else "loss"
    return "tie" if p >= alpha else UNTESTED
