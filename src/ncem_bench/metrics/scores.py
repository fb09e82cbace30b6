"""Metrics that compare scores across rows."""

from typing import Any

import numpy as np

from ncem_bench.metrics._inputs import mean_or_nan, with_scores


def macro_auc(Y: Any, scores: Any) -> float:
    """Area under the ROC curve, averaged over the labels that have both classes. A tie counts a half."""
    Y, scores = with_scores(Y, scores)
    areas = []
    for truth, column in zip(Y.T, scores.T, strict=True):
        positives, negatives = column[truth == 1], np.sort(column[truth == 0])
        if len(positives) and len(negatives):
            beaten = np.searchsorted(negatives, positives, "left") + np.searchsorted(
                negatives, positives, "right"
            )
            areas.append(beaten.mean() / 2 / len(negatives))
    return mean_or_nan(np.array(areas))


def brier(Y: Any, probabilities: Any) -> float:
    """The mean squared error of the probabilities."""
    Y, probabilities = with_scores(Y, probabilities)
    if probabilities.min() < 0 or probabilities.max() > 1:
        raise ValueError("The Brier score needs probabilities from 0 to 1.")
    return mean_or_nan(((Y - probabilities) ** 2)[~np.isnan(Y)])


def pooled_aupr(Y: Any, scores: Any) -> float:
    """Area under the precision-recall curve of all cells together, summed in steps."""
    Y, scores = with_scores(Y, scores)
    positives, cells = np.sort(scores[Y == 1]), np.sort(scores[~np.isnan(Y)])
    found = len(positives) - np.searchsorted(positives, positives)
    return mean_or_nan(found / (len(cells) - np.searchsorted(cells, positives)))
