"""Metrics of predicted labels."""

from typing import Any

import numpy as np

from ncem_bench.metrics._inputs import mean_or_nan, with_scores


def _outcomes(Y: Any, Y_pred: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Mark the true positives, the errors, and the cells that have a label."""
    Y, Y_pred = with_scores(Y, Y_pred)
    if not ((Y_pred == 0) | (Y_pred == 1)).all():
        raise ValueError("Y_pred must hold only 0 and 1. Cut scores at a threshold first.")
    return (Y == 1) & (Y_pred == 1), 1 - Y_pred == Y, ~np.isnan(Y)


def _f1(hits: np.ndarray, errors: np.ndarray, if_empty: float) -> np.ndarray:
    return np.where(hits + errors > 0, 2 * hits / np.maximum(2 * hits + errors, 1), if_empty)


def micro_f1(Y: Any, Y_pred: Any) -> float:
    """2TP / (2TP + FP + FN), pooled over all cells. 0 if nothing is relevant or predicted."""
    hits, errors, _ = _outcomes(Y, Y_pred)
    return float(_f1(hits.sum(), errors.sum(), 0.0))


def macro_f1(Y: Any, Y_pred: Any) -> float:
    """F1 of each label, averaged. A label that is never relevant or predicted scores 0."""
    hits, errors, observed = _outcomes(Y, Y_pred)
    return mean_or_nan(_f1(hits.sum(0), errors.sum(0), 0.0)[observed.any(0)])


def example_f1(Y: Any, Y_pred: Any) -> float:
    """F1 of each row, averaged. A row rightly left without labels scores 1."""
    hits, errors, observed = _outcomes(Y, Y_pred)
    return mean_or_nan(_f1(hits.sum(1), errors.sum(1), 1.0)[observed.any(1)])


def hamming_loss(Y: Any, Y_pred: Any) -> float:
    """The share of cells that are wrong."""
    _, errors, observed = _outcomes(Y, Y_pred)
    return mean_or_nan(errors[observed])


def subset_accuracy(Y: Any, Y_pred: Any) -> float:
    """The share of rows with no wrong label."""
    _, errors, observed = _outcomes(Y, Y_pred)
    return mean_or_nan(errors[observed.any(1)].sum(1) == 0)


def jaccard(Y: Any, Y_pred: Any) -> float:
    """Each row's labels that are relevant and predicted, over those that are either. A rightly empty row scores 1."""
    hits, errors, observed = _outcomes(Y, Y_pred)
    both, either = hits.sum(1), (hits | errors).sum(1)
    return mean_or_nan(np.where(either > 0, both / np.maximum(either, 1), 1.0)[observed.any(1)])
