"""The outer folds, which every method shares."""

import numpy as np

from ncem_bench.errors import InputError, suggest
from ncem_bench.files import StrPath, atomic_path

_FORMAT = 1


def assign_folds(Y: np.ndarray, n_folds: int, method: str, seed: int) -> np.ndarray:
    """Return the fold, from 0, in which each row is a test row."""
    if len(Y) < n_folds:
        raise InputError(f"{len(Y)} rows cannot make {n_folds} folds. Lower `folds` in the config.")
    order = np.random.default_rng(seed).permutation(len(Y))
    folds = np.empty(len(Y), np.int64)
    if method == "random":
        folds[order] = np.arange(len(Y)) % n_folds
    elif method == "iterative":
        folds[order] = _stratify(Y[order] == 1, n_folds, seed)
    else:
        raise InputError(f"Unknown split '{method}'. {suggest(method, ['random', 'iterative'])}")
    if len(np.unique(folds)) < n_folds:
        raise InputError("The stratifier left a fold empty. Lower `folds`, or use `split: random`.")
    return folds


def _stratify(Y: np.ndarray, n_folds: int, seed: int) -> np.ndarray:
    from skmultilearn.model_selection import IterativeStratification

    folds = np.empty(len(Y), np.int64)
    # The stratifier obeys only the global generator, so borrow it and hand it back.
    state = np.random.get_state()  # noqa: NPY002
    np.random.seed(seed % 2**32)  # noqa: NPY002
    try:
        stratifier = IterativeStratification(n_splits=n_folds, order=1)
        for fold, (_, test) in enumerate(stratifier.split(np.zeros((len(Y), 1)), Y.astype(np.int64))):
            folds[test] = fold
    finally:
        np.random.set_state(state)  # noqa: NPY002
    return folds


def save_folds(path: StrPath, folds: np.ndarray) -> None:
    with atomic_path(path) as partial:
        np.savez_compressed(partial, format=_FORMAT, folds=folds)


def open_folds(path: StrPath) -> np.ndarray:
    with np.load(path, allow_pickle=False) as stored:
        if stored["format"] != _FORMAT:
            raise InputError(f"{path} has format {stored['format']}, which needs a newer ncem-bench.")
        return stored["folds"]
