"""The settings that the searches chose, and where a wider grid might have done better."""

import json
import statistics
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ncem_bench.errors import InputError
from ncem_bench.report.compare import Comparison
from ncem_bench.report.markup import MISSING, Cell, Row, Table, file_stems, number
from ncem_bench.report.results import Results

_EPOCH = "stop_epoch"
_EDGE_NOTE = (
    "†: at least half of the folds chose the same end of an ordered grid, or the last epoch allowed. A wider search "
    "might do better. Zero is not such an end. With two values, it takes nine folds in ten."
)

Fit = dict[str, Any]


def tables(comparison: Comparison) -> Iterator[Table]:
    results = comparison.results
    fits = {method: _fits(results, method) for method in results.methods}
    grids = {method: _grids(results, method, fits[method]) for method in results.methods}
    searched = [method for method in results.methods if grids[method] and fits[method]]
    if not searched:
        return
    rows: list[Row] = []
    for method in searched:
        pooled = [fit for dataset_fits in fits[method].values() for fit in dataset_fits]
        for index, (key, grid) in enumerate(grids[method].items()):
            flagged = sum(bool(_at_edge(key, grid, dataset_fits)) for dataset_fits in fits[method].values())
            share = f"{flagged} of {len(fits[method])}"
            edge = (
                Cell(f"† {share}", tone="edge")
                if flagged
                else Cell(share if _has_edges(key, grid) else MISSING)
            )
            rows.append(["" if index else results.title(method), key, _tally(key, grid, pooled), edge])
    header = ["Method", "Setting", "Values (folds that chose each)", "Data sets at an edge"]
    yield Table("settings", "Hyper-parameters chosen", header, rows, [_EDGE_NOTE], text_columns=3)

    for method, name in file_stems("settings", searched).items():
        rows = [
            [dataset, *(_usual_choice(key, grid, dataset_fits) for key, grid in grids[method].items())]
            for dataset, dataset_fits in fits[method].items()
        ]
        notes = [
            "The most frequent value (folds that chose it); for the epoch, the median (range).",
            _EDGE_NOTE,
        ]
        title = f"{results.title(method)}: hyper-parameters by data set"
        yield Table(name, title, ["Data set", *grids[method]], rows, notes, supplementary=True)


def blend_tables(comparison: Comparison) -> Iterator[Table]:
    results = comparison.results
    blends = [method for method in results.methods if "blend" in results.definition(method)]
    for method, name in file_stems("weights", blends).items():
        members = results.definition(method)["blend"]
        rows = [
            [
                dataset,
                *(number(statistics.mean(fit["weights"][member] for fit in fits), 2) for member in members),
                number(results.per_fold("fit_seconds", dataset, method).mean(), 1),
            ]
            for dataset, fits in _fits(results, method).items()
        ]
        note = "Means over the folds. The time is that of training all its members and choosing the weights."
        header = ["Data set", *map(results.title, members), "Seconds"]
        yield Table(name, f"{results.title(method)}: weights and cost", header, rows, [note])


def _fits(results: Results, method: str) -> dict[str, list[Fit]]:
    rows = results.folds[results.folds["method"] == method]
    try:
        return {
            name: list(map(json.loads, texts))
            for name, texts in rows.groupby("dataset", sort=False)["params"]
        }
    except ValueError as error:
        raise InputError(f"folds.csv: params is not JSON for method '{method}': {error}") from None


def _grids(results: Results, method: str, fits: dict[str, list[Fit]]) -> dict[str, list[Any]]:
    grids = dict(results.definition(method).get("search") or {})
    if any(_epochs(dataset_fits) for dataset_fits in fits.values()):
        grids[_EPOCH] = []
    return grids


def _epochs(fits: list[Fit]) -> list[int]:
    return [fit[_EPOCH] for fit in fits if fit.get(_EPOCH) is not None]


def _size(value: Any) -> float | None:
    """Order numbers by value and layer sizes by their sum. Anything else has no order."""
    numbers = value if isinstance(value, list) else [value]
    return sum(numbers) if all(type(each) in (int, float) for each in numbers) else None


def _has_edges(key: str, grid: list[Any]) -> bool:
    sizes = set(map(_size, grid))
    return key == _EPOCH or (None not in sizes and len(sizes) > 1)


def _at_edge(key: str, grid: list[Any], fits: list[Fit]) -> list[Fit]:
    """The folds that chose one end of the grid, if they are enough to suggest a wider one; otherwise none."""
    if not _has_edges(key, grid):
        return []
    if key == _EPOCH:
        ends = [[fit for fit in fits if key in fit and fit[key] == fit.get("max_epochs", -1)]]
    else:
        sizes = [size for size in map(_size, grid) if size is not None]
        ends = [
            [fit for fit in fits if _size(fit.get(key)) == end] for end in (min(sizes), max(sizes)) if end
        ]
    # In a grid of two values one always gets half of the folds, so half would mean nothing.
    share = 0.9 if len(grid) == 2 else 0.5
    return next((folds for folds in ends if len(folds) >= share * len(fits)), [])


def _show(value: Any) -> str:
    if isinstance(value, str):
        return value
    # A grid may say 1 where the fitted estimator says 1.0.
    return f"{value:g}" if type(value) is float else json.dumps(value)


def _choices(key: str, fits: list[Fit]) -> Counter[str]:
    return Counter(_show(fit[key]) if key in fit else MISSING for fit in fits)


def _tally(key: str, grid: list[Any], fits: list[Fit]) -> str:
    if key == _EPOCH:
        epochs = _epochs(fits)
        return f"median {statistics.median(epochs):g}, from {min(epochs)} to {max(epochs)}"
    chosen = _choices(key, fits)
    return ", ".join(f"{value} ({chosen[value]})" for value in dict.fromkeys([*map(_show, grid), *chosen]))


def _usual_choice(key: str, grid: list[Any], fits: list[Fit]) -> Cell:
    at_edge = _at_edge(key, grid, fits)
    if key != _EPOCH:
        # If two values were chosen equally often, show the one at the edge of the grid.
        text, folds = _choices(key, at_edge or fits).most_common(1)[0]
        detail = f"({folds})"
    elif epochs := _epochs(fits):
        text, detail = f"{statistics.median(epochs):g}", f"({min(epochs)} to {max(epochs)})"
    else:
        return Cell(MISSING)
    return Cell(f"† {text}", detail, tone="edge") if at_edge else Cell(text, detail)
