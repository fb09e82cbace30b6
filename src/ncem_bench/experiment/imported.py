"""Read another tool's predictions for one fold, in place of a fit."""

from pathlib import Path
from typing import Any

import numpy as np

from ncem_bench.data.dataset import Dataset
from ncem_bench.data.options import ReadOptions
from ncem_bench.data.readers.formats import read_table
from ncem_bench.data.readers.table import Table
from ncem_bench.errors import InputError, listed, suggest
from ncem_bench.experiment.fits import FitPlan
from ncem_bench.experiment.fold_rows import FoldRows
from ncem_bench.experiment.score_files import score_file
from ncem_bench.experiment.store import Stored
from ncem_bench.files import file_sha256

FIXED_CUT = 0.5


def import_fold(fit: FitPlan, data: Dataset, rows: FoldRows, fold: int) -> Stored:
    path = score_file(fit.task["method"]["scores"], fit.data, fold)
    id_column = fit.data.definition.get("id_column")
    numeric = dict.fromkeys(["row", *data.label_names], "numeric")
    table = read_table([path], None, ReadOptions(format="csv", types=numeric, id_column=id_column))
    if file_sha256(path) != fit.task["files"][str(fold)]:
        raise InputError(f"{path} changed after the run began. Start the run again.")
    values = _columns(table, data.label_names, id_column)
    splits = rows.inner_splits(fit.task["seed"], fit.task["method"]["options"]["validation_rows"])
    held = np.sort(np.concatenate([held for _, held in splits]))
    places = _places(path, table, values[:, 0], rows.test, held)
    scores = values[:, 1:]
    arrays = {"rows": rows.test, "scores": scores[[places[row] for row in rows.test]]}
    if held[0] in places:
        arrays |= {"validation_rows": held, "validation_scores": scores[[places[row] for row in held]]}
    record: dict[str, Any] = {
        **{"params": {"scores": str(path)}, "chosen": {}, "candidates": [], "failures": []},
        **{"probabilistic": bool(scores.min() >= 0 and scores.max() <= 1), "train_rows": len(rows.trained)},
        **dict.fromkeys(("dropped_rows", "fit_seconds", "fit_cpu_seconds", "predict_seconds", "peak_mb")),
    }
    return arrays, record | ({} if "validation_rows" in arrays else {"fixed_cut": FIXED_CUT})


def _columns(table: Table, labels: list[str], id_column: str | None) -> np.ndarray:
    """The row numbers, and then each label's scores."""
    wanted = ["row", *labels]
    if "row" in labels:
        raise InputError(
            f"{table.source}: a label is called 'row', as the row numbers are. Rename it in the data."
        )
    # `ncem export` puts an apostrophe before a name that a spreadsheet would run.
    names = [
        name[1:] if name not in wanted and name[1:] in wanted and name[0] == "'" else name
        for name in table.names
    ]
    # R and pandas write their own row names first, under no heading.
    for name in (name for name in names if name not in (*wanted, id_column, "unnamed1")):
        raise InputError(f"{table.source}: the column '{name}' is not a label. {suggest(name, wanted)}")
    if absent := [name for name in wanted if name not in names]:
        raise InputError(
            f"{table.source} lacks the columns {listed(absent)}. It needs `row`, and one for each label."
        )
    positions = [names.index(name) for name in wanted]
    for fault in (table.columns[position].fault for position in positions):
        if fault:
            raise InputError(fault.partition(". ")[0] + ". Give a finite number.")
    values = table.dense(positions)
    for place, column in np.argwhere(~np.isfinite(values))[:1]:
        row = f" of row {values[place, 0]:.0f}" if column else ""
        raise InputError(
            f"{table.place(place)}: '{wanted[column]}'{row} is missing or not finite. Give a number."
        )
    return values


def _places(
    path: Path, table: Table, numbers: np.ndarray, test: np.ndarray, held: np.ndarray
) -> dict[float, int]:
    """Where in the file each of the data set's rows is."""
    places: dict[float, int] = {}
    allowed, cure = (
        {*test.tolist(), *held.tolist()},
        "Rows are counted from 0, as in the splits.csv of `ncem export`.",
    )
    for place, row in enumerate(numbers.tolist()):
        if row not in allowed:
            raise InputError(
                f"{table.place(place)}: row {row:.15g} is not a test or validation row of this fold. {cure}"
            )
        if places.setdefault(row, place) != place:
            raise InputError(
                f"{table.place(place)}: row {row:.0f} is repeated from {table.place(places[row])}."
            )
    if absent := [str(row) for row in test if row not in places]:
        raise InputError(f"{path} lacks {len(absent)} of the fold's test rows: row {listed(absent)}. {cure}")
    if len(test) < len(places) < len(allowed):
        absent, present = ([str(row) for row in held if (row in places) == has] for has in (False, True))
        raise InputError(
            f"{path} has some of the fold's validation rows (row {listed(present)}) and lacks others "
            f"(row {listed(absent)}). Give all of them, or only the test rows."
        )
    return places
