"""Metrics of continuous targets. Each takes the true values Y (rows x targets) first, and skips a NaN in it.

Each is a mean over the targets for which it is defined, and NaN if there is none.
"""

from typing import Any

import numpy as np

from ncem_bench.metrics._inputs import as_matrix, mean_or_nan
from ncem_bench.metrics.row_terms import RowTerms, from_row_terms

TARGET_COLUMNS = ("support", "rmse", "mae", "r2")


def _errors(Y: Any, predictions: Any) -> np.ndarray:
    Y, predictions = as_matrix(Y), as_matrix(predictions)
    if Y.ndim != 2 or predictions.shape != Y.shape:
        raise ValueError(
            f"Y must be rows x targets, as the predictions: they are {Y.shape} and {predictions.shape}."
        )
    if not np.isfinite(predictions).all():
        raise ValueError("The predictions hold NaN or infinity.")
    return predictions - Y


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return above / np.where(below > 0, below, np.nan)


def column_means(values: np.ndarray) -> np.ndarray:
    """A constant column's mean is exact, so its deviations are 0 and not rounding error."""
    first = np.take_along_axis(values, np.isnan(values).argmin(0)[None], 0)[0]
    return first + _ratio(np.nansum(values - first, axis=0), (~np.isnan(values)).sum(0))


def column_deviations(values: np.ndarray) -> np.ndarray:
    return np.sqrt(column_means((values - column_means(values)) ** 2))


def _over_targets(values: np.ndarray) -> float:
    return mean_or_nan(values[~np.isnan(values)])


def _relative_squared_error(Y: Any, predictions: Any, baseline: np.ndarray) -> np.ndarray:
    return _ratio(column_means(_errors(Y, predictions) ** 2), column_means((as_matrix(Y) - baseline) ** 2))


def by_target(Y: Any, predictions: Any) -> np.ndarray:
    """The `TARGET_COLUMNS` of each target."""
    errors = _errors(Y, predictions)
    unexplained = _relative_squared_error(Y, predictions, column_means(as_matrix(Y)))
    figures = np.sqrt(column_means(errors**2)), column_means(np.abs(errors)), 1 - unexplained
    return np.column_stack([(~np.isnan(errors)).sum(0), *figures])


def rmse(Y: Any, predictions: Any) -> float:
    return _over_targets(by_target(Y, predictions)[:, 1])


def mae(Y: Any, predictions: Any) -> float:
    return _over_targets(by_target(Y, predictions)[:, 2])


def r2(Y: Any, predictions: Any) -> float:
    return _over_targets(by_target(Y, predictions)[:, 3])


def arrmse(Y: Any, predictions: Any, Y_train: Any) -> float:
    """Each target's RMSE over its training deviation. A target that is constant in training is left out."""
    return _over_targets(_ratio(by_target(Y, predictions)[:, 1], column_deviations(as_matrix(Y_train))))


def arrmse_mulan(Y: Any, predictions: Any, Y_train: Any) -> float:
    """Each target's RMSE over that of its training mean, as in Mulan (Spyromitros-Xioufis et al., 2016).

    A target that is nearly constant in Y makes that denominator tiny, and then decides the result.
    """
    return _over_targets(np.sqrt(_relative_squared_error(Y, predictions, column_means(as_matrix(Y_train)))))


def interval_coverage(Y: Any, intervals: Any) -> float:
    """The share of values inside their interval, of rows x (lower, upper) x targets. NaN is no interval."""
    Y, (lower, upper) = as_matrix(Y), np.moveaxis(np.asarray(intervals, float), 1, 0)
    is_inside = (lower <= Y) & (upper >= Y)
    return _over_targets(column_means(np.where(np.isnan(Y + lower), np.nan, is_inside)))


def interval_width(Y: Any, intervals: Any, Y_train: Any) -> float:
    """The intervals' mean width, in standard deviations of the training rows."""
    lower, upper = np.moveaxis(np.asarray(intervals, float), 1, 0)
    widths = column_means(np.where(np.isnan(as_matrix(Y)), np.nan, upper - lower))
    return _over_targets(_ratio(widths, column_deviations(as_matrix(Y_train))))


@from_row_terms
def energy_score(Y: Any, samples: Any, Y_train: Any) -> RowTerms:
    """Of samples as rows x samples x targets (Gneiting and Raftery, JASA 2007).

    Targets are standardised by the training rows, and a row's score is divided by the root of their number.
    """
    from scipy.spatial.distance import pdist  # Slow to import, and every command loads the metrics.

    Y, samples, scale = as_matrix(Y), np.asarray(samples), column_deviations(as_matrix(Y_train))
    if samples.ndim != 3 or samples.shape[::2] != Y.shape or samples.shape[1] < 2:
        raise ValueError(
            f"Y has shape {Y.shape}, so give two samples or more of each row, not {samples.shape}."
        )
    is_used = ~np.isnan(Y) & (scale > 0)
    values = np.zeros(len(Y))
    for row in np.flatnonzero(is_used.any(1)):
        used = is_used[row]
        errors = (samples[row][:, used] - Y[row, used]) / scale[used]
        values[row] = (np.linalg.norm(errors, axis=1).mean() - pdist(errors).mean() / 2) / np.sqrt(used.sum())
    return RowTerms.of_mean(values, is_used.any(1))
