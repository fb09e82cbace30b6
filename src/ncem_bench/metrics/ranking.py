"""Metrics of the order of each row's labels."""

from typing import Any, NamedTuple

import numpy as np

from ncem_bench.metrics._inputs import checked_labels, mean_or_nan, with_scores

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
    """Rank from 1, by falling score. Missing labels (NaN) are left out."""
    relevant, observed = Y == 1, ~np.isnan(Y)
    rows, labels = np.nonzero(relevant & rankable_rows(Y)[:, None])
    among_all, among_relevant = np.empty(len(rows)), np.empty(len(rows))
    step = max(1, _CELLS_AT_ONCE // Y.shape[1])
    for start in range(0, len(rows), step):
        block = slice(start, start + step)
        row = rows[block]
        at_or_above = scores[row] >= scores[row, labels[block], None]
        among_all[block] = np.count_nonzero(at_or_above & observed[row], axis=1)
        among_relevant[block] = np.count_nonzero(at_or_above & relevant[row], axis=1)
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


def unranked_rows(Y: Any) -> int:
    """How many rows the ranking metrics skip."""
    return int((~rankable_rows(checked_labels(Y))).sum())


def ranking_loss(Y: Any, scores: Any) -> float:
    """The share of a row's (relevant, irrelevant) pairs that are in the wrong order or tied."""
    Y, scores = with_scores(Y, scores)
    ranks = relevant_ranks(Y, scores)
    return mean_over_rows(ranks.row, (ranks.among_all - ranks.among_relevant) / (Y == 0).sum(1)[ranks.row])


def coverage(Y: Any, scores: Any) -> float:
    """(The worst rank of a relevant label - 1) / the number of labels."""
    Y, scores = with_scores(Y, scores)
    ranks, worst = relevant_ranks(Y, scores), np.zeros(len(Y))
    np.maximum.at(worst, ranks.row, ranks.among_all)
    return mean_or_nan((worst[worst > 0] - 1) / (~np.isnan(Y[worst > 0])).sum(1))


def average_precision(Y: Any, scores: Any) -> float:
    """The precision at each relevant label's rank, averaged within a row and then over rows."""
    return mean_average_precision(*with_scores(Y, scores))


def one_error(Y: Any, scores: Any) -> float:
    """The share of rows in which an irrelevant label has the top score, or shares it."""
    Y, scores = with_scores(Y, scores)
    best_relevant, best_irrelevant = (np.where(value == Y, scores, -np.inf).max(1) for value in (1, 0))
    return mean_or_nan((best_irrelevant >= best_relevant)[rankable_rows(Y)])


def ties_broken_by_index(scores: np.ndarray) -> np.ndarray:
    """Replace scores by their ranks, giving a tie to the later label, as a stable ascending sort does."""
    return scores.argsort(axis=1, kind="stable").argsort(axis=1)
