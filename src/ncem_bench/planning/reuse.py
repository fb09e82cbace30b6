"""Scores in other result folders that can stand in for fits, so that finished work needs no store."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ncem_bench.errors import InputError

Row = dict[str, Any]


@dataclass(frozen=True)
class Finished:
    """One method's scores on one data set, as another experiment recorded them."""

    folder: str
    rows: list[Row]
    conditional: list[Row]
    checksum: str | None
    fold_checksum: str | None
    origin: dict[str, Any]  # when and on what machine it was trained

    def chosen(self, settings: list[str]) -> dict[int, dict[str, Any]]:
        """What the search chose for these settings on each fold."""
        fitted = {row["fold"]: json.loads(row["params"]) for row in self.rows}
        return {fold: {name: params[name] for name in settings} for fold, params in fitted.items()}


def find_finished(folders: list[str], own_folder: str, folds: list[int]) -> dict[tuple[str, ...], Finished]:
    """Map (data set, method, fit key) to its scores on `folds`. The first folder that has them all counts."""
    found: dict[tuple[str, ...], Finished] = {}
    for folder in folders:
        if Path(folder).resolve() == Path(own_folder).resolve():
            raise InputError(f"Config: reuse names {folder}, which this run overwrites. Reuse a copy of it.")
        try:
            found = _read_folder(folder, folds) | found
        except InputError as error:
            raise InputError(f"Config: reuse: {error}") from error
    return found


def _read_folder(folder: str, folds: list[int]) -> dict[tuple[str, ...], Finished]:
    # pandas takes a second to import, and most runs reuse nothing.
    from ncem_bench.report.results import load_results

    results = load_results(Path(folder))
    found: dict[tuple[str, ...], Finished] = {}
    if "fit_key" not in results.folds:
        raise InputError(f"{Path(folder, 'folds.csv')} lacks the column fit_key.")
    if not set(folds) <= set(results.fold_numbers):
        return {}

    def rows_by_pair(*tables: Any) -> dict[tuple[str, str], list[Row]]:
        grouped: dict[tuple[str, str], list[Row]] = {}
        for table in tables:
            for row in table.astype(object).where(table.notna(), None).to_dict("records"):
                if row["fold"] in folds:
                    grouped.setdefault((row["dataset"], row["method"]), []).append(row)
        return grouped

    conditional, provenance = rows_by_pair(results.conditional), results.provenance
    for (dataset, method), rows in rows_by_pair(results.folds, results.side_claims).items():
        keys = {row.get("fit_key") or "" for row in rows}
        if len(keys) == 1:
            found[dataset, method, keys.pop()] = Finished(
                folder,
                rows,
                conditional.get((dataset, method), []),
                provenance.get("checksums", {}).get(dataset),
                provenance.get("fold_checksums", {}).get(dataset),
                results.origin(dataset, method),
            )
    return found
