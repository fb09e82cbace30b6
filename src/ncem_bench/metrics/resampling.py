"""A metric on bootstrap samples of the test rows. Every method gets the same samples, so that they pair up."""

import numpy as np

from ncem_bench.metrics.registry import Metric

DRAWS = 500
# A metric that is recomputed on each sample gets fewer of them on large data, but at least this many.
_FEWEST_DRAWS, _MOST_CELLS = 200, 5e7


def bootstrap(
    metric: Metric,
    Y: np.ndarray,
    predictions: np.ndarray,
    Y_train: np.ndarray,
    groups: np.ndarray | None = None,
) -> np.ndarray:
    """The metric on each sample of whole groups, or of rows. NaN where a sample leaves it undefined."""
    unit = np.arange(len(Y)) if groups is None else np.unique(groups, return_inverse=True)[1]
    rng, n_units = np.random.default_rng(0), unit.max() + 1
    draws = DRAWS if metric.row_mean else int(np.clip(_MOST_CELLS / Y.size, _FEWEST_DRAWS, DRAWS))
    counts = (np.bincount(rng.integers(n_units, size=n_units), minlength=n_units)[unit] for _ in range(draws))
    if not metric.row_mean:
        samples = (np.repeat(np.arange(len(Y)), count) for count in counts)
        return np.array([metric.of(Y[rows], predictions[rows], Y_train) for rows in samples])
    values = np.array([metric.of(Y[[row]], predictions[[row]], Y_train) for row in range(len(Y))])
    with np.errstate(invalid="ignore"):
        return np.array([count @ np.nan_to_num(values) / (count @ ~np.isnan(values)) for count in counts])
