"""Scores in other result folders that can stand in for fits, so that finished work needs no store."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from ncem_bench.errors import InputError
from ncem_bench.experiment.config import result_folder
from ncem_bench.experiment.fits import FitPlan, Reused, Row, chosen_in, fit_id
from ncem_bench.experiment.identity import code_difference
from ncem_bench.experiment.jobs import inputs_digest
from ncem_bench.experiment.predictions import stores_of
from ncem_bench.experiment.scoring import Scoring
from ncem_bench.experiment.sources import changed_file
from ncem_bench.experiment.store import can_be_cut, fit_behind
from ncem_bench.files import key_of
from ncem_bench.report.loading import load_results


def find_reusable(
    fits: list[FitPlan], folders: list[str], own_folder: str, scoring: Scoring, repeats: int
) -> None:
    """Give each fit the rows of the first folder that can stand in for it, or a reason. Bases must come first."""
    for folder in folders:
        if Path(folder).resolve() == Path(own_folder).resolve():
            raise InputError(f"Config: reuse names {folder}, which this run overwrites. Reuse a copy of it.")
    try:
        donors = [_Donor(folder, scoring, repeats) for folder in folders]
    except InputError as error:
        raise InputError(f"Config: reuse: {error}") from error
    digests: dict[str, str] = {}
    firsts: dict[tuple[str, str], FitPlan] = {}
    for fit in fits:
        data = fit.data
        if data.name not in digests and data.is_ready and not data.repeat:
            digests[data.name] = inputs_digest(data)
        if data.repeat and not (first := firsts[data.name, fit.method]).reused:
            # Only the first repeat's folds have a checksum, so it vouches for the others.
            fit.why_not_reused = first.why_not_reused
            continue
        firsts.setdefault((data.name, fit.method), fit)
        for donor in (donor for donor in donors if _name(fit) in donor.rows):
            if not (objection := donor.objection(fit, digests.get(data.name))):
                fit.reused, fit.why_not_reused = donor.offer(fit), ""
                break
            fit.why_not_reused = fit.why_not_reused or f"the rows in {donor.folder} {objection}"
    # A blend comes after its members, so going backwards reaches blends of blends too.
    for member in (member for fit in reversed(fits) if not fit.reused for member in fit.members):
        if member.reused and not _has_validation_scores(member.reused):
            member.why_not_reused = (
                f"a blend needs the predictions behind {member.reused.folder}, which are not stored"
            )
            member.reused = None


def _has_validation_scores(reused: Reused) -> bool:
    stored = (fit_behind(row, reused.stores) for row in reused.rows.values())
    return all(each and "validation_scores" in each[0] for each in stored)


def _name(fit: FitPlan) -> tuple[str, str, int]:
    return fit.data.name, fit.method, fit.data.repeat


def _records(table: pd.DataFrame) -> list[Row]:
    return table.astype(object).where(table.notna(), None).to_dict("records")


def _by_fit(*tables: pd.DataFrame) -> dict[tuple[str, str, int], list[Row]]:
    grouped: dict[tuple[str, str, int], list[Row]] = {}
    for row in (row for table in tables for row in _records(table)):
        grouped.setdefault((row["dataset"], row["method"], row["repeat"]), []).append(row)
    return grouped


def _wanted(grouped: dict[tuple[str, str, int], list[Row]], fit: FitPlan) -> dict[int, Row]:
    return {row["fold"]: row for row in grouped.get(_name(fit), []) if row["fold"] in fit.data.folds}


class _Donor:
    """One folder under `reuse`."""

    def __init__(self, folder: str, scoring: Scoring, repeats: int) -> None:
        self.folder, self.scoring, self.repeats = folder, scoring, repeats
        path = result_folder(folder)
        self.results = results = load_results(path)
        if "fit_key" not in results.folds:
            raise InputError(f"{path / 'folds.csv'} lacks the column fit_key.")
        # A metric of the user's holds only for the definition and the source that it was computed with.
        own = results.provenance["metric_definitions"]
        outdated = [name for name in own if own[name] != scoring.definitions.get(name)]
        tables = (results.folds, results.side_claims, results.variant_rows)
        self.rows = _by_fit(*(table.drop(columns=outdated, errors="ignore") for table in tables))
        self.conditional, self.bootstrap = _by_fit(results.conditional), _by_fit(results.bootstrap)
        self.stores = stores_of(path, results.provenance)

    def objection(self, fit: FitPlan, digest: str | None) -> str:
        """Why these rows cannot stand in for the fit, or nothing."""
        rows, entry = _wanted(self.rows, fit), self._entry(fit)
        if set(rows) != set(fit.data.folds):
            return "lack some of the folds"
        if difference := code_difference(fit.code.identity, entry["code"]):
            return f"were made by other code ({difference})"
        if path := changed_file(entry.get("read", {})):
            return f"were made with another {path}"
        recorded = (
            {entry["key"]}
            if "key" in entry and not fit.data.repeat
            else {row["fit_key"] for row in rows.values()}
        )
        if recorded != {self._key(fit, "code" if "key" in entry else "v1_code")}:
            return "were made with other data, another split or other settings"
        if digest and self._fold_checksum(fit) not in (None, digest):
            return "were made from other rows or folds, or from rows that were prepared differently"
        if fit.base and not self._has_same_choices(fit.base):
            return f"started from another fit of {fit.base.method}"
        return self._lacks(fit, rows.values())

    def offer(self, fit: FitPlan) -> Reused:
        entry, labels = self._entry(fit), self.results.labels
        same_rows = (
            self.results.design(fit.data.name).folds == fit.data.folds
            and self.results.repeats == self.repeats
        )
        environments = self.results.provenance["environments"]
        return Reused(
            self.folder,
            self.stores,
            _wanted(self.rows, fit),
            _wanted(self.conditional, fit),
            [row for row in self.bootstrap.get(_name(fit), []) if row["metric"] in self.scoring.metrics],
            _records(
                labels[(labels["dataset"] == fit.data.name) & (labels["method"] == fit.method) & same_rows]
            ),
            self._fold_checksum(fit),
            {name: value for name, value in entry.items() if name != "v1_code"}
            | {"key": self._key(fit, "code")},
            {run["environment"]: environments[run["environment"]] for run in entry["trained"]},
        )

    def _entry(self, fit: FitPlan) -> dict[str, Any]:
        return self.results.fit(fit.data.name, fit.method)

    def _fold_checksum(self, fit: FitPlan) -> str | None:
        return (
            None if fit.data.repeat else self.results.provenance.get("fold_checksums", {}).get(fit.data.name)
        )

    def _key(self, fit: FitPlan, code: str) -> str:
        """The key that the fit would have had with this folder's code."""
        base = fit.base and fit_id(fit.data.name, fit.base.method, self._key(fit.base, code))
        return key_of(fit.task | {"code": self._entry(fit).get(code), "base": base})

    def _has_same_choices(self, base: FitPlan) -> bool:
        own = _wanted(self.rows, base)
        if not base.reused or not own:
            return False
        method = base.task["method"]
        return all(
            chosen_in(own[fold], method) == chosen_in(row, method) for fold, row in base.reused.rows.items()
        )

    def _lacks(self, fit: FitPlan, rows: Iterable[Row]) -> str:
        """What is wanted but neither in the rows nor to be had from their predictions."""
        for row in rows:
            absent = [metric for metric in self.scoring.metrics if not self._was_computed(metric, row)]
            if fit.data.split["split"] == "given":
                drawn = {each["metric"] for each in self.bootstrap.get(_name(fit), [])}
                undrawn = [
                    name for name in self.scoring.metrics if row.get(name) is not None and name not in drawn
                ]
                absent += [f"a bootstrap of {name}" for name in undrawn]
            other_rule = row["decide_for"] != self.scoring.decide_for
            if not absent and not other_rule:
                continue
            lack = f"were decided for {row['decide_for']}" if other_rule else f"lack {', '.join(absent)}"
            if not (stored := fit_behind(row, self.stores)):
                return f"{lack}, and their predictions are not stored"
            if self.scoring.needs_validation and not can_be_cut(*stored):
                return f"{lack}, and their fits have no validation scores"
        return ""

    def _was_computed(self, metric: str, row: Row) -> bool:
        """An empty cell is an undefined score, unless the row came from a folder that had no such column."""
        return metric in row and metric not in self.results.fit(row["dataset"], row["method"]).get(
            "not_computed", []
        )
