"""An experiment's per-fold results, read from its folder and checked to be complete."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ncem_bench.errors import InputError, suggest
from ncem_bench.files import read_json
from ncem_bench.metric_names import METRICS, PAPER_METRICS
from ncem_bench.report.files import read_table
from ncem_bench.stats import Floats, rank

KEY = ["dataset", "method", "fold"]
RUN_KEYS = ("created", "hardware", "versions", "code")

_PROVENANCE_FORMAT = 1
_PROVENANCE_KEYS = ("name", "seed", "folds", "split", "alpha", "datasets", "methods", "metrics")
_DATASET_COLUMNS = ("dataset", "instances", "features", "labels", "cardinality", "family", "paper_dataset")
# The only gaps allowed: the first kind belongs to a method, the second to a data set.
_NEED_PROBABILITIES = ("micro_f1_at_half", "brier")
_NEED_BOTH_CLASSES = ("macro_auc",)


@dataclass(frozen=True)
class Scores:
    """One metric's scores where it is defined, as data sets x methods x folds, and what was left out."""

    metric: str
    datasets: list[str]
    methods: list[str]
    values: Floats
    omission: str

    @property
    def means(self) -> Floats:
        return self.values.mean(axis=2)


@dataclass(frozen=True)
class Results:
    """The input files of one experiment. Tables that it lacks are empty."""

    provenance: dict[str, Any]
    dataset_table: pd.DataFrame
    folds: pd.DataFrame
    conditional: pd.DataFrame
    side_claims: pd.DataFrame

    @property
    def datasets(self) -> list[str]:
        return list(self.provenance["datasets"])

    @property
    def methods(self) -> list[str]:
        return list(self.provenance["methods"])

    @property
    def metrics(self) -> list[str]:
        return list(self.provenance["metrics"])

    @property
    def alpha(self) -> float:
        return float(self.provenance["alpha"])

    @property
    def fold_numbers(self) -> list[int]:
        return sorted(set(self.provenance.get("only_folds") or range(self.provenance["folds"])))

    @property
    def partial(self) -> bool:
        return len(self.fold_numbers) < self.provenance["folds"]

    @property
    def runs(self) -> dict[str, dict[str, Any]]:
        """When, where and by what code each data set was run. Only a reference has more than one answer."""
        whole = {key: self.provenance.get(key) for key in RUN_KEYS}
        return {dataset: self.provenance.get("runs", {}).get(dataset, whole) for dataset in self.datasets}

    def origin(self, dataset: str, method: str) -> dict[str, Any]:
        """The date and hardware of the run that trained a method: an earlier one, if its scores were reused."""
        run = (self.provenance.get("reused", {}).get(dataset) or {}).get(method) or self.runs[dataset]
        return {key: run[key] for key in ("created", "hardware")}

    @property
    def mixed_code(self) -> list[str]:
        """The methods and variants whose rows come from more than one version of their code."""
        runs = self.runs
        versions = defaultdict(set)
        for dataset, method in self._rows:
            versions[method].add((runs[dataset]["code"] or {}).get(method))
        return sorted(method for method, found in versions.items() if len(found) > 1)

    @cached_property
    def caution(self) -> str:
        """The warning that every table and figure carries; empty for a full run of one version."""
        warnings = []
        if self.partial:
            warnings.append(f"Partial run: {len(self.fold_numbers)} of {self.provenance['folds']} folds.")
        if mixed := self.mixed_code:
            warnings.append(f"The code differs between data sets for: {', '.join(mixed)}.")
        return " ".join(warnings)

    @property
    def variants(self) -> dict[str, str]:
        """Each side-claim variant that has rows, with its base method."""
        ran = set(self.side_claims["method"])
        definitions = self.provenance.get("method_definitions", {})
        return {name: entry["settings_from"] for name, entry in definitions.items() if name in ran}

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """Each (data set, method or variant) that has rows, in the experiment's order."""
        return [
            pair for pair in product(self.datasets, [*self.methods, *self.variants]) if pair in self._rows
        ]

    def definition(self, method: str) -> dict[str, Any]:
        return self.provenance.get("method_definitions", {}).get(method, {})

    def title(self, method: str) -> str:
        """Return the method's title, or its name if it has none or shares it with another method."""
        title = self.definition(method).get("title")
        return str(title) if title and self._title_counts[title] == 1 else method

    def per_fold(self, column: str, dataset: str, method: str) -> Floats:
        """Return a column's values for a method or a side-claim variant, in fold order."""
        return self._rows[dataset, method][column].to_numpy(dtype=float)

    def average_ranks(self, metric: str, datasets: Sequence[str], methods: Sequence[str]) -> Floats:
        """Rank these methods or variants among themselves on each data set, and average the ranks."""
        means = [
            [self.per_fold(metric, dataset, method).mean() for method in methods] for dataset in datasets
        ]
        return rank(means, higher_is_better=METRICS[metric].higher_is_better).mean(axis=0)

    def test_to_train(self, dataset: str) -> float:
        rows = self._rows[dataset, self.methods[0]]
        return float(rows["test_rows"].sum() / rows["train_rows"].sum())

    def scores(self, metric: str) -> Scores:
        """Return the metric without the methods or data sets that lack it on any fold."""
        shape = len(self.datasets), len(self.methods), len(self.fold_numbers)
        values = self.folds[metric].to_numpy(dtype=float).reshape(shape)
        if metric in _NEED_BOTH_CLASSES:
            kept = ~np.isnan(values).any(axis=(1, 2))
            datasets, dropped = _partition(self.datasets, kept)
            omission = _omission(metric, dropped, "it is undefined on a fold")
            return Scores(metric, datasets, self.methods, values[kept], omission)
        kept = ~np.isnan(values).any(axis=(0, 2))
        methods, dropped = _partition(self.methods, kept)
        omission = _omission(metric, map(self.title, dropped), "scores are not on a 0-to-1 scale")
        return Scores(metric, self.datasets, methods, values[:, kept], omission)

    @cached_property
    def _rows(self) -> dict[Any, pd.DataFrame]:
        tables = (self.folds, self.side_claims)
        return {key: rows for table in tables for key, rows in table.groupby(["dataset", "method"])}

    @cached_property
    def _title_counts(self) -> Counter[str]:
        shown = {*self.methods, *self.side_claims["method"]}
        return Counter(self.definition(method).get("title") or method for method in shown)


def load_results(folder: Path) -> Results:
    """Read an experiment folder. Raise `InputError` if anything that a mean depends on is missing."""
    provenance = _read_provenance(folder / "provenance.json")
    datasets, methods = provenance["datasets"], provenance["methods"]
    numbers = sorted(set(provenance.get("only_folds") or range(provenance["folds"])))
    metrics = list(dict.fromkeys([*PAPER_METRICS, "micro_f1_at_half", *provenance["metrics"]]))
    columns = [*metrics, "fit_seconds", "unranked_rows", "train_rows", "test_rows"]

    path = folder / "datasets.csv"
    dataset_table = _read(path, _DATASET_COLUMNS)
    dataset_table = _in_order(path, dataset_table, ["dataset"], [(name,) for name in datasets])

    path = folder / "folds.csv"
    folds = _in_order(path, _read(path, [*KEY, *columns, "params"]), KEY, product(datasets, methods, numbers))
    _require_numbers(path, folds, columns)

    path = folder / "conditional.csv"
    areas = ["blind_aupr", "informed_aupr"]
    conditional = _read_if_present(path, [*KEY, *areas])
    expected = product(
        _among(datasets, conditional["dataset"]), _among(methods, conditional["method"]), numbers
    )
    conditional = _in_order(path, conditional, KEY, expected)
    _require_numbers(path, conditional, areas)

    path = folder / "side_claims.csv"
    variants = _read_if_present(path, [*KEY, *metrics])
    variants = _in_order(path, variants, KEY, _variant_keys(path, variants, provenance, numbers))
    _require_numbers(path, variants, metrics)
    return Results(provenance, dataset_table, folds, conditional, variants)


def _read_provenance(path: Path) -> dict[str, Any]:
    try:
        provenance = read_json(path)
    except FileNotFoundError:
        raise InputError(f"{path.parent} is not an experiment's folder: it has no {path.name}.") from None
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None
    if not isinstance(provenance, dict) or provenance.get("format") != _PROVENANCE_FORMAT:
        raise InputError(f"{path} is not in format {_PROVENANCE_FORMAT}, which this version reads.")
    for key in _PROVENANCE_KEYS:
        if provenance.get(key) in (None, []):
            raise InputError(f"{path} gives no '{key}'.")
    for metric in provenance["metrics"]:
        if metric not in METRICS:
            raise InputError(f"{path} names an unknown metric '{metric}'. {suggest(metric, METRICS)}")
    return provenance


def _read(path: Path, columns: Sequence[str]) -> pd.DataFrame:
    table = read_table(path)
    if missing := [column for column in columns if column not in table]:
        raise InputError(f"{path} lacks the columns {', '.join(missing)}.")
    return table


def _read_if_present(path: Path, columns: Sequence[str]) -> pd.DataFrame:
    return _read(path, columns) if path.exists() else pd.DataFrame(columns=list(columns))


def _variant_keys(
    path: Path, variants: pd.DataFrame, provenance: dict[str, Any], numbers: list[int]
) -> list[tuple[str, str, int]]:
    """A variant may skip a data set, but no fold of one that it ran on."""
    definitions = provenance.get("method_definitions", {})
    for variant in variants["method"].unique():
        base = definitions.get(variant, {}).get("settings_from")
        if base not in provenance["methods"]:
            raise InputError(f"{path}: the base method of '{variant}' is not part of this experiment.")
    ran = set(zip(variants["dataset"], variants["method"], strict=True))
    pairs = [pair for pair in product(provenance["datasets"], definitions) if pair in ran]
    return [(*pair, fold) for pair in pairs for fold in numbers]


def _in_order(path: Path, table: pd.DataFrame, key: list[str], expected: Iterable[tuple]) -> pd.DataFrame:
    """Return the table sorted as `expected`, having checked that it holds each of those rows once."""
    wanted = dict.fromkeys(expected)
    found = list(table[key].itertuples(index=False, name=None))
    position = {row: index for index, row in enumerate(found)}
    faults = {
        "more than one row": [row for row, count in Counter(found).items() if count > 1],
        "no row": [row for row in wanted if row not in position],
        "a row that provenance.json does not account for,": [row for row in found if row not in wanted],
    }
    for fault, rows in faults.items():
        if rows:
            others = f" (and {len(rows) - 1} more)" if len(rows) > 1 else ""
            raise InputError(f"{path} has {fault} for {_describe(key, rows[0])}{others}.")
    return table.iloc[[position[row] for row in wanted]].reset_index(drop=True)


def _require_numbers(path: Path, table: pd.DataFrame, columns: Sequence[str]) -> None:
    for column in dict.fromkeys([*columns, *(metric for metric in METRICS if metric in table)]):
        bad = ~np.isfinite(pd.to_numeric(table[column], errors="coerce").to_numpy(dtype=float))
        if column in (*_NEED_PROBABILITIES, *_NEED_BOTH_CLASSES):
            bad &= ~(table[column].isna() | (table[column] == "")).to_numpy()
        if bad.any():
            where = _describe(KEY, tuple(table.loc[bad, KEY].iloc[0]))
            raise InputError(f"{path}: {column} is not a finite number for {where}.")


def _describe(key: Sequence[str], row: tuple) -> str:
    return ", ".join(f"{name} '{value}'" for name, value in zip(key, row, strict=True))


def _among(names: Sequence[str], present: pd.Series) -> list[str]:
    found = set(present)
    return [name for name in names if name in found]


def _partition(names: Sequence[str], kept: Iterable[bool]) -> tuple[list[str], list[str]]:
    chosen = [name for name, keep in zip(names, kept, strict=True) if keep]
    return chosen, [name for name in names if name not in chosen]


def _omission(metric: str, names: Iterable[str], reason: str) -> str:
    listed = ", ".join(names)
    return f"Left out of {METRICS[metric].title}, because {reason}: {listed}." if listed else ""
