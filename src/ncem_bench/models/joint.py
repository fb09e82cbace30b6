"""The joint-prediction interface of the energy models."""

from typing import Any

import numpy as np

from ncem_bench.models.base import COUNT, check_labels


def check_known(known: Any, n_rows: int, n_labels: int) -> np.ndarray:
    """Return `known` as a rows x labels matrix of 0, 1 and NaN. None means that nothing is known."""
    if known is None:
        return np.broadcast_to(np.float32("nan"), (n_rows, n_labels))
    return check_label_matrix(known, n_rows, n_labels, "known")


def check_label_matrix(Y: Any, n_rows: int, n_labels: int, name: str) -> np.ndarray:
    labels = check_labels(Y, n_rows, name, allow_missing=True)
    if labels.shape[1] != n_labels:
        raise ValueError(f"{name} has {labels.shape[1]} columns, but the model has {n_labels} labels.")
    return labels


def check_count(name: str, value: Any) -> None:
    if not COUNT.holds(value):
        raise ValueError(f"{name} must be {COUNT.wording}, not {value!r}.")


def with_known(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """`values` with the known labels written over them."""
    return np.where(np.isnan(known), values, known).astype(values.dtype)


def reveal_half(Y: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Y with NaN for all but the first half, rounded down, of each row's labels. `places` puts them in order."""
    return np.where(places < Y.shape[1] // 2, Y, np.nan).astype(np.float32)
