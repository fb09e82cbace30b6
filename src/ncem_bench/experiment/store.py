"""One file for each fit: its arrays and a JSON record, without pickle."""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from ncem_bench.errors import InputError
from ncem_bench.files import StrPath, atomic_path

FORMAT = 1


def fit_path(folder: StrPath, fold: int) -> Path:
    return Path(folder, f"fold-{fold}.npz")


def save_fit(path: StrPath, arrays: dict[str, Any], record: dict[str, Any]) -> None:
    with atomic_path(path) as partial:
        np.savez_compressed(partial, record=json.dumps({"format": FORMAT, **record}), **arrays)


def open_fit(path: StrPath, with_arrays: bool = True) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    try:
        with np.load(path, allow_pickle=False) as stored:
            record = json.loads(stored["record"].item())
            arrays = {name: stored[name] for name in stored.files if with_arrays and name != "record"}
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{path} is missing or damaged ({error}). Delete the .json files beside it and run again: "
            "only the lost folds are retrained."
        ) from error
    if record["format"] > FORMAT:
        raise InputError(f"{path} has format {record['format']}, which needs a newer ncem-bench.")
    return arrays, record


def open_current_fit(folder: StrPath, fold: int, digest: str) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """Open a fit, and refuse it unless it was made from the rows and folds that `digest` names."""
    arrays, record = open_fit(fit_path(folder, fold))
    if record["inputs"] != digest:
        raise InputError(f"{fit_path(folder, fold)} was made from other data. Delete {folder} and run again.")
    return arrays, record
