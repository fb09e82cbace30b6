"""Metrics of each row's k highest-scoring labels, as extreme classification defines them.

They average over all rows, and a row with no relevant label scores 0. Among tied labels the relevant come last.
"""

from typing import Any

import numpy as np

from ncem_bench.metrics._inputs import checked_labels, mean_or_nan, with_scores

# Jain, Prabhu and Varma's (KDD 2016) values for a data set of which nothing more is known.
_PROPENSITY_A, _PROPENSITY_B = 0.55, 1.5


def _top(Y: Any, scores: Any, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Mark the relevant labels of the rows that have any known label, and list those rows' first k labels."""
    if k < 1:
        raise ValueError(f"k must be 1 or more, not {k}.")
    Y, scores = with_scores(Y, scores)
    labelled = ~np.isnan(Y).all(1)
    Y, scores = Y[labelled], scores[labelled]
    return Y == 1, np.lexsort((Y == 1, np.where(np.isnan(Y), np.inf, -scores)))[:, :k]


def precision_at_k(Y: Any, scores: Any, k: int) -> float:
    """The share of the first k labels that are relevant."""
    relevant, top = _top(Y, scores, k)
    return mean_or_nan(np.take_along_axis(relevant, top, 1).sum(1) / k)


def recall_at_k(Y: Any, scores: Any, k: int) -> float:
    """The share of the relevant labels that are among the first k."""
    relevant, top = _top(Y, scores, k)
    return mean_or_nan(np.take_along_axis(relevant, top, 1).sum(1) / np.maximum(relevant.sum(1), 1))


def ndcg_at_k(Y: Any, scores: Any, k: int) -> float:
    """The first k labels' gains, discounted by log2(rank + 1), over the most that they could be."""
    relevant, top = _top(Y, scores, k)
    discounts = 1 / np.log2(np.arange(top.shape[1]) + 2)
    ideal = discounts.cumsum()[relevant.sum(1).clip(1, len(discounts)) - 1]
    return mean_or_nan(np.take_along_axis(relevant, top, 1) @ discounts / ideal)


def psp_at_k(Y: Any, scores: Any, Y_train: Any, k: int) -> float:
    """Precision at k with each label weighted by its inverse propensity, over the most that it could be.

    A label that is rare in `Y_train` counts for more.
    """
    relevant, top = _top(Y, scores, k)
    Y_train = checked_labels(Y_train)
    scale = (np.log(len(Y_train)) - 1) * (_PROPENSITY_B + 1) ** _PROPENSITY_A
    gains = relevant * (1 + scale * ((Y_train == 1).sum(0) + _PROPENSITY_B) ** -_PROPENSITY_A)
    ideal = np.sort(gains, axis=1)[:, -k:].sum()
    return float(np.take_along_axis(gains, top, 1).sum() / ideal) if ideal else float("nan")
