"""Metrics of how far probabilities can be taken at their word."""

from typing import Any

import numpy as np

from ncem_bench.metrics._inputs import mean_or_nan, with_scores

_LEAST_PROBABILITY = 1e-15
_BINS = 10


def _known_cells(Y: Any, probabilities: Any) -> tuple[np.ndarray, np.ndarray]:
    Y, probabilities = with_scores(Y, probabilities)
    if probabilities.min() < 0 or probabilities.max() > 1:
        raise ValueError("This metric needs probabilities from 0 to 1.")
    return Y[~np.isnan(Y)], probabilities[~np.isnan(Y)]


def brier(Y: Any, probabilities: Any) -> float:
    """The mean squared error of the probabilities."""
    truth, probabilities = _known_cells(Y, probabilities)
    return mean_or_nan((truth - probabilities) ** 2)


def log_loss(Y: Any, probabilities: Any) -> float:
    """The mean cross-entropy of a cell, in nats. A certain mistake costs as if its probability were 1e-15."""
    truth, probabilities = _known_cells(Y, probabilities)
    return mean_or_nan(
        -np.log(np.where(truth == 1, probabilities, 1 - probabilities).clip(_LEAST_PROBABILITY))
    )


def calibration_error(Y: Any, probabilities: Any) -> float:
    """The gap between mean probability and frequency in ten bins of equal width, averaged over all cells."""
    truth, probabilities = _known_cells(Y, probabilities)
    bins = np.searchsorted(np.linspace(0, 1, _BINS + 1)[1:-1], probabilities)
    return (
        float(np.abs(np.bincount(bins, truth - probabilities)).sum() / len(truth))
        if len(truth)
        else float("nan")
    )
