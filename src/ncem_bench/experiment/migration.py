"""Carry a fit of format 1, whose key hashed our source, over to its key of today."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ncem_bench.errors import InputError
from ncem_bench.experiment.fits import STORE, FitPlan
from ncem_bench.experiment.store import FORMAT, failure_path, fit_path, open_fit, save_fit, without_epoch

_ENVIRONMENT = {"hardware": None, "versions": {"ncem-bench": "0.1.0"}}


def adopt_format_1(fit: FitPlan, fold: int, digest: str) -> None:
    """Copy the newest such fit with the same task, if there is no fit yet. The original stays."""
    target = fit_path(fit.folder, fold)
    if target.exists() or failure_path(fit.folder, fold).exists() or not _counts_as_revision_1(fit):
        return
    others = fit.folder.parent.glob(f"*/{target.name}")
    for path in sorted(others, key=lambda other: -other.stat().st_mtime):
        with suppress(InputError):
            record = open_fit(path, with_arrays=False)[1]
            if (
                record["format"] == 1
                and record["inputs"] == digest
                and _apart_from_code(record["task"]) == _apart_from_code(fit.task)
            ):
                save_fit(
                    target, open_fit(path)[0], record | _additions(path, record, fold) | {"task": fit.task}
                )
                return


def _counts_as_revision_1(fit: FitPlan) -> bool:
    """Such a fit records no source or package version, so only the built-in estimators can be vouched for."""
    packages = {key for key in fit.code.identity if key.startswith("package ")}
    return (
        not fit.code.source.files
        and fit.task["method"]["estimator"]
        and packages == set(fit.code.identity)
        and (fit.code.revised or not packages)
    )


def _apart_from_code(task: dict[str, Any]) -> dict[str, Any]:
    return task | {"code": None, "base": task["base"] is not None}


def _additions(path: Path, record: dict[str, Any], fold: int) -> dict[str, Any]:
    base = record["task"]["base"]
    return {
        "format": FORMAT,
        "inherited": without_epoch(open_fit(fit_path(STORE / base, fold), False)[1]["chosen"])
        if base
        else None,
        "created": datetime.fromtimestamp(path.stat().st_mtime, UTC).isoformat(timespec="seconds"),
        "environment": _ENVIRONMENT,
        "source": None,
        "read": {},
        "failures": [],
    }
