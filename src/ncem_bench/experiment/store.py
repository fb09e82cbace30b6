"""The store of fits. A fit's folder holds:

fold-N.npz      the fold's predictions and a JSON record, without pickle
fold-N.failed   why the fold is not done. It overrules any fold-N.npz beside it
folds-*.json    a job's receipt. It only spares Snakemake the job, so it can always be deleted
"""

import json
import zipfile
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ncem_bench.errors import InputError
from ncem_bench.experiment.fits import FitPlan, Row, chosen_in, fit_id
from ncem_bench.experiment.sources import changed_file
from ncem_bench.files import StrPath, atomic_path, read_json, write_json

FORMAT = 2
_LARGE_CELLS = 4_000_000

Stored = tuple[dict[str, np.ndarray], dict[str, Any]]


def fit_path(folder: StrPath, fold: int) -> Path:
    return Path(folder, f"fold-{fold}.npz")


def failure_path(folder: StrPath, fold: int) -> Path:
    return Path(folder, f"fold-{fold}.failed")


def note_failure(folder: StrPath, fold: int, message: str, log: str = "", status: str = "failed") -> None:
    write_json(failure_path(folder, fold), {"status": status, "message": message, "log": log})


def save_fit(path: StrPath, arrays: dict[str, Any], record: dict[str, Any]) -> None:
    arrays = {name: _shortened(np.asarray(values)) for name, values in arrays.items()}
    with atomic_path(path) as partial:
        np.savez_compressed(partial, record=json.dumps({"format": FORMAT, **record}), **arrays)


def _shortened(values: np.ndarray) -> np.ndarray:
    """Round a large matrix of scores to float32's digits, which then compress, except where that would make a tie."""
    if values.size < _LARGE_CELLS or values.dtype != np.float64 or np.abs(values).max() > 1e38:
        return values
    levels, rounded = np.union1d(values, 0.5).astype(np.float32), values.astype(np.float32)
    return np.where(np.isin(rounded, levels[1:][levels[1:] == levels[:-1]]), values, rounded)


def open_fit(path: StrPath, with_arrays: bool = True) -> Stored:
    try:
        with np.load(path, allow_pickle=False) as stored:
            record = json.loads(stored["record"].item())
            arrays = {name: stored[name] for name in stored.files if with_arrays and name != "record"}
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is missing or damaged ({error}). Run the experiment again.") from error
    if record["format"] > FORMAT:
        raise InputError(f"{path} has format {record['format']}, which needs a newer ncem-bench.")
    return arrays, record


def open_current_fit(fit: FitPlan, fold: int, digest: str, needs_validation: bool = False) -> Stored:
    """Open a fit, or say why it cannot serve. Its key covers all else that could have changed."""
    inherited = inherited_choices(fit, fold, digest)
    if failure_path(fit.folder, fold).exists() or not fit_path(fit.folder, fold).exists():
        raise InputError("It has not been trained.")
    arrays, record = open_fit(fit_path(fit.folder, fold))
    if record["inputs"] != digest:
        raise InputError(
            "The stored fit was made from other rows or folds, or they were prepared differently."
        )
    if record["inherited"] != inherited:
        raise InputError(
            "The stored fit started from other choices than its base method or members now have."
        )
    if path := changed_file(record["read"]):
        raise InputError(f"{path} has changed since the stored fit was made.")
    if (needs_validation or fit.is_blended) and not can_be_cut(arrays, record):
        raise InputError("The stored fit has no validation scores, which a blend or this `decide_for` needs.")
    return arrays, record


def can_be_cut(arrays: dict[str, np.ndarray], record: dict[str, Any]) -> bool:
    """Whether a fit serves every `decide_for`. One of format 1 has only its cut for micro-F1."""
    return "validation_scores" in arrays or "fixed_cut" in record


def inherited_choices(fit: FitPlan, fold: int, digest: str) -> dict[str, Any] | None:
    """What a variant's base method chose on this fold, or which very fits a blend is made of."""
    if fit.members:
        return {"members": [record["fit_seconds"] for _, record in member_fits(fit, fold, digest)]}
    if not fit.base:
        return None
    if fit.base.reused:
        return chosen_in(fit.base.reused.rows[fold], fit.base.task["method"])
    try:
        return without_epoch(open_current_fit(fit.base, fold, digest)[1]["chosen"])
    except InputError:
        raise InputError(f"Its base method '{fit.base.method}' lacks this fold.") from None


def member_fits(blend: FitPlan, fold: int, digest: str) -> list[Stored]:
    found = []
    for member in blend.members:
        try:
            stored = fit_behind(member.reused.rows[fold], member.reused.stores) if member.reused else None
            found.append(stored or open_current_fit(member, fold, digest))
        except InputError:
            raise InputError(f"Its member '{member.method}' lacks this fold.") from None
    return found


def without_epoch(chosen: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in chosen.items() if name != "stop_epoch"}


def fit_behind(row: Row, stores: Iterable[Path], with_arrays: bool = True) -> Stored | None:
    """The very fit that a row of folds.csv was computed from. Its time tells it from a later one with the same key."""
    for store in stores:
        with suppress(InputError):
            path = fit_path(store / fit_id(row["dataset"], row["method"], row["fit_key"]), row["fold"])
            # Imported scores have no time, but their key covers their files.
            if (stored := open_fit(path, with_arrays))[1]["fit_seconds"] in (None, row["fit_seconds"]):
                return stored
    return None


def drop_receipts(fit: FitPlan) -> None:
    for receipt in fit.folder.glob("folds-*.json"):
        receipt.unlink(missing_ok=True)


def drop_stale_receipts(fit: FitPlan, needs_validation: bool) -> None:
    """Make Snakemake run a job again if it can be seen, without opening its fits, that they no longer serve."""
    for path in fit.folder.glob("folds-*.json"):
        receipt = read_json(path)
        if (
            any(
                failure_path(fit.folder, fold).exists() or not fit_path(fit.folder, fold).exists()
                for fold in receipt["folds"]
            )
            or changed_file(receipt["read"])
            or ((needs_validation or fit.is_blended) and not receipt["validated"])
        ):
            path.unlink(missing_ok=True)
