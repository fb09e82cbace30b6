"""Scores in other result folders that can stand in for fits, so that finished work needs no store."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from ncem_bench.errors import InputError
from ncem_bench.experiment.fits import FitPlan, Reused, Row, chosen_in, fit_id
from ncem_bench.experiment.identity import code_difference
from ncem_bench.experiment.jobs import inputs_digest
from ncem_bench.experiment.predictions import stores_of
from ncem_bench.experiment.scoring import Scoring
from ncem_bench.experiment.sources import changed_file
from ncem_bench.experiment.store import fit_behind
from ncem_bench.files import key_of
from ncem_bench.report.loading import load_results


def find_reusable(
    fits: Iterable[FitPlan], folders: list[str], own_folder: str, folds: list[int], scoring: Scoring
) -> None:
    """Give each fit the rows of the first folder that can stand in for it, or a reason. Bases must come first."""
    for folder in folders:
        if Path(folder).resolve() == Path(own_folder).resolve():
            raise InputError(f"Config: reuse names {folder}, which this run overwrites. Reuse a copy of it.")
    try:
        donors = [_Donor(folder, folds, scoring) for folder in folders]
    except InputError as error:
        raise InputError(f"Config: reuse: {error}") from error
    digests: dict[str, str] = {}
    for fit in fits:
        data = fit.data
        if data.name not in digests and data.is_ready:
            digests[data.name] = inputs_digest(data)
        for donor in (donor for donor in donors if (data.name, fit.method) in donor.rows):
            if not (objection := donor.objection(fit, digests.get(data.name))):
                fit.reused, fit.why_not_reused = donor.offer(fit), ""
                break
            fit.why_not_reused = fit.why_not_reused or f"the rows in {donor.folder} {objection}"


class _Donor:
    """One folder under `reuse`."""

    def __init__(self, folder: str, folds: list[int], scoring: Scoring) -> None:
        self.folder, self.folds, self.scoring = folder, folds, scoring
        self.results = results = load_results(Path(folder))
        if "fit_key" not in results.folds:
            raise InputError(f"{Path(folder, 'folds.csv')} lacks the column fit_key.")
        self.rows = self._by_pair(results.folds, results.side_claims)
        self.conditional = self._by_pair(results.conditional)
        self.stores = stores_of(Path(folder), results.provenance)

    def objection(self, fit: FitPlan, digest: str | None) -> str:
        """Why these rows cannot stand in for the fit, or nothing."""
        rows, entry = self.rows[fit.data.name, fit.method], self._entry(fit)
        if set(rows) != set(self.folds):
            return "lack some of the folds"
        if difference := code_difference(fit.code.identity, entry["code"]):
            return f"were made by other code ({difference})"
        if path := changed_file(entry.get("read", {})):
            return f"were made with another {path}"
        recorded = {entry["key"]} if "key" in entry else {row["fit_key"] for row in rows.values()}
        if recorded != {self._key(fit, "code" if "key" in entry else "v1_code")}:
            return "were made with other data, another split or other settings"
        if digest and self._fold_checksum(fit) not in (None, digest):
            return "were made from other rows or folds, or from rows that were prepared differently"
        if fit.base and not self._has_same_choices(fit.base):
            return f"started from another fit of {fit.base.method}"
        return self._lacks(rows.values())

    def offer(self, fit: FitPlan) -> Reused:
        pair, entry = (fit.data.name, fit.method), self._entry(fit)
        environments = self.results.provenance["environments"]
        return Reused(
            self.folder,
            self.stores,
            self.rows[pair],
            self.conditional.get(pair, {}),
            self._fold_checksum(fit),
            {name: value for name, value in entry.items() if name != "v1_code"}
            | {"key": self._key(fit, "code")},
            {run["environment"]: environments[run["environment"]] for run in entry["trained"]},
        )

    def _entry(self, fit: FitPlan) -> dict[str, Any]:
        return self.results.fit(fit.data.name, fit.method)

    def _fold_checksum(self, fit: FitPlan) -> str | None:
        return self.results.provenance.get("fold_checksums", {}).get(fit.data.name)

    def _key(self, fit: FitPlan, code: str) -> str:
        """The key that the fit would have had with this folder's code."""
        base = fit.base and fit_id(fit.data.name, fit.base.method, self._key(fit.base, code))
        return key_of(fit.task | {"code": self._entry(fit).get(code), "base": base})

    def _has_same_choices(self, base: FitPlan) -> bool:
        own = self.rows.get((base.data.name, base.method))
        if not base.reused or not own:
            return False
        method = base.task["method"]
        return all(
            chosen_in(own[fold], method) == chosen_in(row, method) for fold, row in base.reused.rows.items()
        )

    def _lacks(self, rows: Iterable[Row]) -> str:
        """What is wanted but neither in the rows nor to be had from their predictions."""
        for row in rows:
            absent = [metric for metric in self.scoring.metrics if not self._was_computed(metric, row)]
            other_rule = row["decide_for"] != self.scoring.decide_for
            if not absent and not other_rule:
                continue
            lack = f"were decided for {row['decide_for']}" if other_rule else f"lack {', '.join(absent)}"
            if not (stored := fit_behind(row, self.stores)):
                return f"{lack}, and their predictions are not stored"
            if self.scoring.needs_validation and "validation_scores" not in stored[0]:
                return f"{lack}, and their fits have no validation scores"
        return ""

    def _was_computed(self, metric: str, row: Row) -> bool:
        """An empty cell is an undefined score, unless the row came from a folder that had no such column."""
        return metric in row and metric not in self.results.fit(row["dataset"], row["method"]).get(
            "not_computed", []
        )

    def _by_pair(self, *tables: pd.DataFrame) -> dict[tuple[str, str], dict[int, Row]]:
        grouped: dict[tuple[str, str], dict[int, Row]] = {}
        for table in tables:
            for row in table.astype(object).where(table.notna(), None).to_dict("records"):
                if row["fold"] in self.folds:
                    grouped.setdefault((row["dataset"], row["method"]), {})[row["fold"]] = row
        return grouped
