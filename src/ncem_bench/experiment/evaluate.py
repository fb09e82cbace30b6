"""Score every fit on one data set, from the store or from reused rows, and say what became of each."""

from pathlib import Path
from typing import Any

import numpy as np

from ncem_bench.data.dataset import open_dataset, stored_digest
from ncem_bench.errors import InputError
from ncem_bench.experiment import store
from ncem_bench.experiment.fits import DataPlan, FitPlan, Reused, Row
from ncem_bench.experiment.jobs import inputs_digest, logged_error
from ncem_bench.experiment.scoring import Arrays, Scoring, conditional_row
from ncem_bench.files import StrPath, key_of, read_json, write_json
from ncem_bench.metrics.registry import METRICS

Part = dict[str, Any]


def write_part(
    data: DataPlan, fits: list[FitPlan], folds: list[int], scoring: Scoring, output: StrPath
) -> None:
    """The workflow's job. It runs once all training has succeeded, so a fit that does not serve is an error."""
    part = evaluate_dataset(data, fits, folds, scoring)
    for row in part["status"]:
        if row["status"] not in ("done", "reused"):
            raise InputError(
                f"method '{row['method']}', fold {row['fold']}: {row['message']} Run again to train it."
            )
    write_json(output, part)


def evaluate_dataset(data: DataPlan, fits: list[FitPlan], folds: list[int], scoring: Scoring) -> Part:
    """Return the data set's rows of the per-fold tables, and its share of the provenance."""
    if not data.is_ready:
        return _unread(data, fits, folds)
    scorer = _Scorer(data, scoring)
    for fit in fits:
        for fold in folds:
            scorer.add(fit, fold)
    return scorer.part


def _unread(data: DataPlan, fits: list[FitPlan], folds: list[int]) -> Part:
    logs = [
        Path(data.receipt or data.prepared).with_name("download.log"),
        Path(data.prepared).with_name("read.log"),
    ]
    log = next(filter(logged_error, logs), Path(data.split_file).with_suffix(".log"))
    failure = {
        "status": "failed",
        "message": f"The data set is not ready. {logged_error(log)}",
        "log": str(log),
    }
    status = [_status(fit, fold, failure) for fit in fits for fold in folds]
    return {"dataset": data.name, "folds": [], "conditional": [], "status": status}


def _status(fit: FitPlan, fold: int, outcome: Row) -> Row:
    names = {"dataset": fit.data.name, "method": fit.method, "repeat": 0, "fold": fold}
    return names | {"status": "", "message": "", "log": ""} | outcome


class _Scorer:
    def __init__(self, data: DataPlan, scoring: Scoring) -> None:
        self.Y: np.ndarray = open_dataset(data.prepared).Y
        self.scoring, self.digest = scoring, inputs_digest(data)
        self.part: Part = {
            **{"dataset": data.name, "checksum": stored_digest(data.prepared), "fold_checksum": self.digest},
            **{"folds": [], "conditional": [], "status": [], "fits": {}, "environments": {}},
        }

    def add(self, fit: FitPlan, fold: int) -> None:
        try:
            outcome = self._add_reused(fit, fit.reused, fold) if fit.reused else self._add_stored(fit, fold)
        except InputError as error:
            store.drop_receipts(fit)
            noted = store.failure_path(fit.folder, fold)
            outcome = read_json(noted) if noted.exists() else {"status": "failed", "message": str(error)}
        self.part["status"].append(_status(fit, fold, outcome))

    def _add_stored(self, fit: FitPlan, fold: int) -> Row:
        arrays, record = store.open_current_fit(fit, fold, self.digest, self.scoring.needs_validation)
        self._add_scores(fit, fold, fit.key, arrays, record)
        entry = {"key": fit.key, "code": fit.code.identity, "read": {}, "trained": []}
        entry = self.part["fits"].setdefault(fit.method, entry)
        entry["read"] |= record["read"]
        run = {"environment": key_of(record["environment"]), "source": record["source"]}
        self.part["environments"][run["environment"]] = record["environment"]
        if not any(run.items() <= earlier.items() for earlier in entry["trained"]):
            entry["trained"].append(run | {"created": record["created"]})
        notes = [f"Trained, since {fit.why_not_reused}."] if fit.why_not_reused else []
        notes += ["Fitted once for each label."] * (record["params"].get("per_label") is True)
        notes += [f"Dropped {failure}" for failure in record["failures"]]
        return {"status": "done", "message": " ".join(notes), "log": record.get("log", "")}

    def _add_reused(self, fit: FitPlan, reused: Reused, fold: int) -> Row:
        if reused.fold_checksum not in (None, self.digest):
            raise InputError(
                f"{reused.folder} was made from other rows or folds, or from rows prepared differently."
            )
        row, entry = reused.rows[fold], self.part["fits"].setdefault(fit.method, dict(reused.entry))
        stored = store.fit_behind(row, reused.stores)
        if stored and ("validation_scores" in stored[0] or not self.scoring.needs_validation):
            self._add_scores(fit, fold, row["fit_key"], *stored)
        elif row["decide_for"] == self.scoring.decide_for:
            self.part["folds"].append(row)
            self.part["conditional"] += [reused.conditional[fold]] if fold in reused.conditional else []
            if absent := set(METRICS) - set(row):
                entry["not_computed"] = sorted({*absent, *entry.get("not_computed", [])})
        else:
            raise InputError(f"The predictions behind {reused.folder} went missing during the run.")
        self.part["environments"] |= reused.environments
        return {"status": "reused", "message": f"From {reused.folder}."}

    def _add_scores(self, fit: FitPlan, fold: int, key: str, arrays: Arrays, record: dict[str, Any]) -> None:
        names = {"dataset": fit.data.name, "method": fit.method, "fold": fold}
        ending = {"fit_key": key, "decide_for": self.scoring.decide_for}
        self.part["folds"].append(names | self.scoring.row(self.Y, arrays, record) | ending)
        if "informed" in arrays:
            self.part["conditional"].append(names | conditional_row(self.Y, arrays))
