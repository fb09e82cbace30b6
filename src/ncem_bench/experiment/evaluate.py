"""Score every fit on one data set, from the store or from reused rows, and say what became of each."""

from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from ncem_bench.data.dataset import open_dataset, stored_digest
from ncem_bench.data.split import open_folds
from ncem_bench.errors import InputError
from ncem_bench.experiment import store
from ncem_bench.experiment.fits import DataPlan, FitPlan, Reused, Row
from ncem_bench.experiment.fold_rows import FoldRows
from ncem_bench.experiment.jobs import inputs_digest, logged_error
from ncem_bench.experiment.scoring import Arrays, Scored, Scoring, conditional_row
from ncem_bench.files import StrPath, key_of, read_json, write_json
from ncem_bench.metrics import by_label
from ncem_bench.metrics.resampling import bootstrap

Part = dict[str, Any]

_TABLES = ("folds", "conditional", "bootstrap", "labels", "status")


def write_part(data: DataPlan, fits: list[FitPlan], scoring: Scoring, output: StrPath) -> None:
    """The workflow's job. It runs once all training has succeeded, so a fit that does not serve is an error."""
    part = evaluate_dataset(data, fits, scoring)
    for row in part["status"]:
        if row["status"] not in ("done", "reused"):
            raise InputError(f"method '{row['method']}', fold {row['fold']}: {row['message']}")
    write_json(output, part)


def evaluate_dataset(data: DataPlan, fits: list[FitPlan], scoring: Scoring) -> Part:
    """Return the data set's rows of the per-fold tables, and its share of the provenance."""
    if unready := [each for each in (data, *(fit.data for fit in fits)) if not each.is_ready]:
        return _unread(unready[0], fits)
    scorer = _Scorer(data, scoring)
    for _, repeats in groupby(fits, lambda fit: fit.method):
        scorer.add_method(list(repeats))
    return scorer.part


def _unread(data: DataPlan, fits: list[FitPlan]) -> Part:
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
    status = [_status(fit, fold, failure) for fit in fits for fold in fit.data.folds]
    return {"dataset": data.name, **{table: [] for table in _TABLES}, "status": status}


def _status(fit: FitPlan, fold: int, outcome: Row) -> Row:
    names = {"dataset": fit.data.name, "method": fit.method, "repeat": fit.data.repeat, "fold": fold}
    return names | {"status": "", "message": "", "log": ""} | outcome


class _Scorer:
    def __init__(self, data: DataPlan, scoring: Scoring) -> None:
        self.data, self.scoring = open_dataset(data.prepared), scoring
        self._digests = {data.split_file: inputs_digest(data)}
        self._open_folds = cache(open_folds)
        self.part: Part = {
            **{
                "dataset": data.name,
                "checksum": stored_digest(data.prepared),
                "fits": {},
                "environments": {},
            },
            **{"fold_checksum": self._digests[data.split_file], **{table: [] for table in _TABLES}},
        }
        if "embedding" in self.data.reading:
            self.part["embedding"] = {key: self.data.reading[key] for key in ("embedding", "revision")}

    def add_method(self, repeats: list[FitPlan]) -> None:
        pooled = []
        for fit in repeats:
            folds = [self._add(fit, fold) for fold in fit.data.folds]
            if len(scored := [each for each in folds if each]) == len(folds):
                pooled.append(_by_label(scored))
        first = repeats[0]
        if len(pooled) < len(repeats):
            self.part["labels"] += (
                first.reused.labels if all(fit.reused for fit in repeats) and first.reused else []
            )
            return
        for label, (support, *values) in zip(self.data.label_names, np.mean(pooled, 0).tolist(), strict=True):
            names = {
                "dataset": first.data.name,
                "method": first.method,
                "label": label,
                "support": round(support),
            }
            self.part["labels"].append(names | dict(zip(by_label.COLUMNS[1:], values, strict=True)))

    def _add(self, fit: FitPlan, fold: int) -> Scored | None:
        """Return the fold's predictions, if they are at hand."""
        if fit.data.split_file not in self._digests:
            self._digests[fit.data.split_file] = inputs_digest(fit.data)
        digest = self._digests[fit.data.split_file]
        try:
            if fit.reused:
                stored, outcome = self._reused(fit, fit.reused, fold, digest)
            else:
                stored, outcome = self._stored(fit, fold, digest)
        except InputError as error:
            store.drop_receipts(fit)
            noted = store.failure_path(fit.folder, fold)
            unusable = {"status": "failed", "message": f"{error} Run again to train it."}
            stored, outcome = None, read_json(noted) if noted.exists() else unusable
        try:
            scored = stored and self._add_scores(fit, fold, *stored)
        except InputError as error:
            scored, outcome = None, {"status": "failed", "message": str(error)}
        self.part["status"].append(_status(fit, fold, outcome))
        return scored

    def _stored(self, fit: FitPlan, fold: int, digest: str) -> tuple[store.Stored | None, Row]:
        arrays, record = store.open_current_fit(fit, fold, digest, self.scoring.needs_validation)
        entry = {"key": fit.key, "code": fit.code.identity, "read": {}, "trained": []}
        entry = self.part["fits"].setdefault(fit.method, entry)
        entry["read"] = entry.get("read", {}) | record["read"]
        run = {"environment": key_of(record["environment"]), "source": record["source"]}
        self.part["environments"][run["environment"]] = record["environment"]
        if not any(run.items() <= earlier.items() for earlier in entry["trained"]):
            entry["trained"] = [*entry["trained"], run | {"created": record["created"]}]
        notes = [f"Trained, since {fit.why_not_reused}."] if fit.why_not_reused else []
        notes += ["Fitted once for each label."] * (record["params"].get("per_label") is True)
        notes += ["Cut at 0.5, since its file has no validation rows."] * ("fixed_cut" in record)
        notes += [f"Dropped {failure}" for failure in record["failures"]]
        return (arrays, record), {"status": "done", "message": " ".join(notes), "log": record.get("log", "")}

    def _reused(
        self, fit: FitPlan, reused: Reused, fold: int, digest: str
    ) -> tuple[store.Stored | None, Row]:
        if reused.fold_checksum not in (None, digest):
            raise InputError(
                f"{reused.folder} was made from other rows or folds, or from rows prepared differently."
            )
        row, entry = reused.rows[fold], self.part["fits"].setdefault(fit.method, dict(reused.entry))
        outcome = {"status": "reused", "message": f"From {reused.folder}."}
        self.part["environments"] |= reused.environments
        stored = store.fit_behind(row, reused.stores)
        if stored and (store.can_be_cut(*stored) or not self.scoring.needs_validation):
            return stored, outcome
        if row["decide_for"] != self.scoring.decide_for:
            raise InputError(f"The predictions behind {reused.folder} went missing during the run.")
        self.part["folds"].append(row)
        self.part["conditional"] += [reused.conditional[fold]] if fold in reused.conditional else []
        self.part["bootstrap"] += reused.bootstrap
        if absent := set(self.scoring.columns) - set(row):
            entry["not_computed"] = sorted({*absent, *entry.get("not_computed", [])})
        return None, outcome

    def _add_scores(self, fit: FitPlan, fold: int, arrays: Arrays, record: dict[str, Any]) -> Scored:
        Y, rows = self.data.Y, FoldRows.of(self._open_folds(fit.data.split_file), fold, self.data)
        scored = self.scoring.scored(Y, Y[rows.trained], arrays, record)
        names, repeat = (
            {"dataset": fit.data.name, "method": fit.method, "fold": fold},
            {"repeat": fit.data.repeat},
        )
        key = fit.reused.rows[fold]["fit_key"] if fit.reused else fit.key
        row = (
            names | self.scoring.row(scored, record) | {"fit_key": key, "decide_for": self.scoring.decide_for}
        )
        for name in self.scoring.metrics if self.data.parts is not None else []:
            metric = self.scoring.columns[name]
            if (predictions := scored.predictions(name, metric)) is not None:
                groups = None if self.data.groups is None else self.data.groups[rows.test]
                draws = bootstrap(metric, scored.Y, predictions, scored.Y_train, groups)
                units = len(np.unique(rows.test if groups is None else groups))
                drawn = {"metric": name, "units": units, "draws": " ".join(f"{draw:.6g}" for draw in draws)}
                self.part["bootstrap"].append(names | repeat | drawn)
        self.part["folds"].append(row | repeat)
        if "informed" in arrays:
            self.part["conditional"].append(names | conditional_row(Y, arrays) | repeat)
        return scored


def _by_label(folds: list[Scored]) -> np.ndarray:
    """Over the test rows of all folds together, cut as they are for macro-F1."""
    parts = [(fold.Y, fold.scores, fold.scores >= fold.cuts["macro_f1"]) for fold in folds]
    return by_label.by_label(*map(np.concatenate, zip(*parts, strict=True)))
