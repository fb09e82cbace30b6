"""The ranks of each row's relevant labels, from which the ranking metrics follow.

This stands apart from `metrics` because training chooses by average precision: a change here retrains, and a
new metric there does not.
"""

from typing import NamedTuple

import numpy as np

_CELLS_AT_ONCE = 1 << 20


class RelevantRanks(NamedTuple):
    """One entry for each relevant label of each rankable row. A tied label takes the worst rank."""

    row: np.ndarray
    among_all: np.ndarray
    among_relevant: np.ndarray


def rankable_rows(Y: np.ndarray) -> np.ndarray:
    """Mark the rows that have both a relevant and an irrelevant label."""
    return (Y == 1).any(1) & (Y == 0).any(1)


def relevant_ranks(Y: np.ndarray, scores: np.ndarray) -> RelevantRanks:
    """Rank from 1, by falling score. Missing labels (NaN) take no part."""
    relevant, observed = Y == 1, ~np.isnan(Y)
    rows, labels = np.nonzero(relevant & rankable_rows(Y)[:, None])
    among_all, among_relevant = np.empty(len(rows)), np.empty(len(rows))
    step = max(1, _CELLS_AT_ONCE // Y.shape[1])
    for start in range(0, len(rows), step):
        part = slice(start, start + step)
        row = rows[part]
        at_or_above = scores[row] >= scores[row, labels[part], None]
        among_all[part] = np.count_nonzero(at_or_above & observed[row], axis=1)
        among_relevant[part] = np.count_nonzero(at_or_above & relevant[row], axis=1)
    return RelevantRanks(rows, among_all, among_relevant)


def mean_over_rows(row: np.ndarray, values: np.ndarray) -> float:
    """Average within each row, then over the rows. NaN if there are none."""
    if not len(row):
        return float("nan")
    counts = np.bincount(row)
    return float((values / counts[row]).sum() / np.count_nonzero(counts))


def mean_average_precision(Y: np.ndarray, scores: np.ndarray) -> float:
    ranks = relevant_ranks(Y, scores)
    return mean_over_rows(ranks.row, ranks.among_relevant / ranks.among_all)
