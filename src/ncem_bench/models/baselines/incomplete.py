"""What the baselines share in using rows with unknown labels (NaN)."""

import numpy as np

from ncem_bench.models.base import Matrix


def labelled_rows(X: Matrix, Y: np.ndarray) -> tuple[Matrix, np.ndarray]:
    """Leave out the rows without a known label, from which a supervised method learns nothing."""
    labelled = ~np.isnan(Y).all(1)
    return (X, Y) if labelled.all() else (X[labelled], Y[labelled])


def known_frequencies(Y: np.ndarray, smoothing: float = 0.0) -> np.ndarray:
    """Each label's frequency where it is known. One that is never known gets that of all known cells."""
    counts = (~np.isnan(Y)).sum(0, dtype=Y.dtype)
    frequencies = (np.nansum(Y, axis=0) + smoothing) / np.maximum(counts + 2 * smoothing, 1)
    return np.where(counts > 0, frequencies, np.nanmean(Y))
