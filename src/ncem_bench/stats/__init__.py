"""Ranks and significance tests on arrays of scores."""

from ncem_bench.stats.significance import (
    TIE_TOLERANCE,
    Difference,
    Floats,
    critical_difference,
    difference_by_bootstrap,
    difference_over_folds,
    friedman_test,
    holm,
    nemenyi_p,
    paired_t_test,
    rank,
    wilcoxon_can_reject,
    wilcoxon_test,
)

__all__ = [
    "TIE_TOLERANCE",
    "Difference",
    "Floats",
    "critical_difference",
    "difference_by_bootstrap",
    "difference_over_folds",
    "friedman_test",
    "holm",
    "nemenyi_p",
    "paired_t_test",
    "rank",
    "wilcoxon_can_reject",
    "wilcoxon_test",
]
