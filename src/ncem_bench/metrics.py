"""Multi-label metrics. Each takes the true labels Y (rows x labels of 0 and 1) first.

A NaN in Y is a missing label, and is left out. The ranking metrics give a tied label the worst rank, as
scikit-learn does, and skip rows that lack a relevant or an irrelevant label; they are NaN if every row does.
"""

from typing import Any

import numpy as np
import scipy.sparse as sp

from ncem_bench.ranking import mean_average_precision, mean_over_rows, rankable_rows, relevant_ranks

__all__ = [
    "average_precision",
    "brier",
    "coverage",
    "example_f1",
    "hamming_loss",
    "macro_auc",
    "macro_f1",
    "micro_f1",
    "one_error",
    "pooled_aupr",
    "ranking_loss",
    "subset_accuracy",
    "unranked_rows",
]


def _matrix(values: Any) -> np.ndarray:
    return np.asarray(values.toarray() if sp.issparse(values) else values, dtype=np.float64)


def _labels(Y: Any) -> np.ndarray:
    Y = _matrix(Y)
    if Y.ndim != 2 or not Y.size:
        raise ValueError(
            f"Y must be a rows x labels matrix with at least one entry, but its shape is {Y.shape}."
        )
    if not ((Y == 0) | (Y == 1) | np.isnan(Y)).all():
        raise ValueError("Y must hold only 0, 1, and NaN for a missing label.")
    return Y


def _with_scores(Y: Any, scores: Any) -> tuple[np.ndarray, np.ndarray]:
    Y, scores = _labels(Y), _matrix(scores)
    if scores.shape != Y.shape:
        raise ValueError(f"Y has shape {Y.shape}, but the predictions have shape {scores.shape}.")
    if not np.isfinite(scores).all():
        raise ValueError("The predictions hold NaN or infinity.")
    return Y, scores


def _outcomes(Y: Any, Y_pred: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Mark the true positives, the errors, and the cells that have a label."""
    Y, Y_pred = _with_scores(Y, Y_pred)
    if not ((Y_pred == 0) | (Y_pred == 1)).all():
        raise ValueError("Y_pred must hold only 0 and 1. Cut scores at a threshold first.")
    return (Y == 1) & (Y_pred == 1), 1 - Y_pred == Y, ~np.isnan(Y)


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if values.size else float("nan")


def _f1(hits: np.ndarray, errors: np.ndarray, if_empty: float) -> np.ndarray:
    return np.where(hits + errors > 0, 2 * hits / np.maximum(2 * hits + errors, 1), if_empty)


def unranked_rows(Y: Any) -> int:
    """How many rows the ranking metrics skip."""
    return int((~rankable_rows(_labels(Y))).sum())


def ranking_loss(Y: Any, scores: Any) -> float:
    """The share of a row's (relevant, irrelevant) pairs that are in the wrong order or tied."""
    Y, scores = _with_scores(Y, scores)
    ranks = relevant_ranks(Y, scores)
    return mean_over_rows(ranks.row, (ranks.among_all - ranks.among_relevant) / (Y == 0).sum(1)[ranks.row])


def coverage(Y: Any, scores: Any) -> float:
    """(The worst rank of a relevant label - 1) / the number of labels."""
    Y, scores = _with_scores(Y, scores)
    ranks, worst = relevant_ranks(Y, scores), np.zeros(len(Y))
    np.maximum.at(worst, ranks.row, ranks.among_all)
    return _mean((worst[worst > 0] - 1) / (~np.isnan(Y[worst > 0])).sum(1))


def average_precision(Y: Any, scores: Any) -> float:
    """The precision at each relevant label's rank, averaged within a row and then over rows."""
    return mean_average_precision(*_with_scores(Y, scores))


def one_error(Y: Any, scores: Any) -> float:
    """The share of rows in which an irrelevant label has the top score, or shares it."""
    Y, scores = _with_scores(Y, scores)
    best_relevant, best_irrelevant = (np.where(value == Y, scores, -np.inf).max(1) for value in (1, 0))
    return _mean((best_irrelevant >= best_relevant)[rankable_rows(Y)])


def micro_f1(Y: Any, Y_pred: Any) -> float:
    """2TP / (2TP + FP + FN), pooled over all cells. 0 if nothing is relevant or predicted."""
    hits, errors, _ = _outcomes(Y, Y_pred)
    return float(_f1(hits.sum(), errors.sum(), 0.0))


def macro_f1(Y: Any, Y_pred: Any) -> float:
    """F1 of each label, averaged. A label that is never relevant or predicted scores 0."""
    hits, errors, observed = _outcomes(Y, Y_pred)
    return _mean(_f1(hits.sum(0), errors.sum(0), 0.0)[observed.any(0)])


def example_f1(Y: Any, Y_pred: Any) -> float:
    """F1 of each row, averaged. A row rightly left without labels scores 1."""
    hits, errors, observed = _outcomes(Y, Y_pred)
    return _mean(_f1(hits.sum(1), errors.sum(1), 1.0)[observed.any(1)])


def hamming_loss(Y: Any, Y_pred: Any) -> float:
    """The share of cells that are wrong."""
    _, errors, observed = _outcomes(Y, Y_pred)
    return _mean(errors[observed])


def subset_accuracy(Y: Any, Y_pred: Any) -> float:
    """The share of rows with no wrong label."""
    _, errors, observed = _outcomes(Y, Y_pred)
    return _mean(errors[observed.any(1)].sum(1) == 0)


def macro_auc(Y: Any, scores: Any) -> float:
    """Area under the ROC curve, averaged over the labels that have both classes. A tie counts a half."""
    Y, scores = _with_scores(Y, scores)
    areas = []
    for truth, column in zip(Y.T, scores.T, strict=True):
        positives, negatives = column[truth == 1], np.sort(column[truth == 0])
        if len(positives) and len(negatives):
            beaten = np.searchsorted(negatives, positives, "left") + np.searchsorted(
                negatives, positives, "right"
            )
            areas.append(beaten.mean() / 2 / len(negatives))
    return _mean(np.array(areas))


def brier(Y: Any, probabilities: Any) -> float:
    """The mean squared error of the probabilities."""
    Y, probabilities = _with_scores(Y, probabilities)
    if probabilities.min() < 0 or probabilities.max() > 1:
        raise ValueError("The Brier score needs probabilities from 0 to 1.")
    return _mean(((Y - probabilities) ** 2)[~np.isnan(Y)])


def pooled_aupr(Y: Any, scores: Any) -> float:
    """Area under the precision-recall curve of all cells together, summed in steps."""
    Y, scores = _with_scores(Y, scores)
    positives, cells = np.sort(scores[Y == 1]), np.sort(scores[~np.isnan(Y)])
    found = len(positives) - np.searchsorted(positives, positives)
    return _mean(found / (len(cells) - np.searchsorted(cells, positives)))
