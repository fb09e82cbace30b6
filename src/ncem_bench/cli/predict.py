"""Apply a saved model to new rows, and write their scores and labels as CSV."""

import argparse
import re
import sys
import warnings
from typing import TYPE_CHECKING, Any

from ncem_bench.cli.arguments import add_model_arguments, open_model

if TYPE_CHECKING:
    from ncem_bench.data.rows import NewRows

EXAMPLES = """
  ncem predict birds.ncem new.csv --output scores.csv
  ncem predict posts.ncem new.parquet --tags --output tagged.csv

Columns are matched by name. If the file gives some labels, an energy model uses them to infer the
rest. The output has a row for each row: any id, NAME_score for every label, then NAME as 0 or 1.
"""

_FORMULA = re.compile(r"(?![-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$)\s*[=+\-@].", re.DOTALL)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument(
        "--tags", action="store_true", help="add a last column that lists the labels, as sea|sky"
    )
    parser.add_argument("--ignore-labels", action="store_true", help="do not use labels that the file gives")


def execute(arguments: argparse.Namespace) -> None:
    from tqdm import tqdm

    from ncem_bench.errors import InputError
    from ncem_bench.files import atomic_path

    model, options = open_model(arguments), dict(arguments.read)
    uses_labels = not arguments.ignore_labels and _uses_labels(model, arguments.files, options)
    columns = None
    with (
        atomic_path(arguments.output) as partial,
        partial.open("w", encoding="utf-8", newline="") as stream,
        tqdm(desc="Predicting", unit=" rows", delay=1, mininterval=1) as progress,
    ):
        for rows in model.read(arguments.files, **options):
            table = _predictions(model, rows, rows.known if uses_labels else None, arguments.tags)
            if columns is None and rows.ids is None and "id_column" in (model.reading or {}):
                warnings.warn(
                    f"There is no column '{model.reading['id_column']}', so the output has no ids.",
                    stacklevel=1,
                )
            if columns not in (None, list(table)):
                raise InputError(
                    f"Only some of the files have the column '{model.reading['id_column']}'. Add it."
                )
            table.to_csv(stream, header=columns is None, index=False, lineterminator="\n")
            columns = list(table)
            progress.update(len(table))
    print(f"Wrote {progress.n} rows to {arguments.output}.")


def _inert(cell: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run. Nothing removes it later, so -12 is spared."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def _predictions(model: Any, rows: "NewRows", known: Any, with_tags: bool) -> Any:
    import pandas as pd

    scores, names = model.decision_function(rows.inputs, known), model.label_names
    decided, suffix = model.decide(scores, known), "_score"
    while any(name + suffix in names for name in names):
        suffix = "_" + suffix
    blocks = [
        pd.DataFrame(scores, columns=[name + suffix for name in names]),
        pd.DataFrame(decided, columns=names),
    ]
    if rows.ids is not None:
        blocks.insert(0, pd.DataFrame({model.reading["id_column"]: list(map(_inert, rows.ids))}))
    if with_tags:
        tags = ("|".join(names[label] for label in row.nonzero()[0]) for row in decided)
        blocks.append(pd.DataFrame({"predicted_labels": list(map(_inert, tags))}))
    return pd.concat(blocks, axis=1).rename(columns=_inert)


def _uses_labels(model: Any, files: list[str], options: dict[str, Any]) -> bool:
    """Say what becomes of the file's labels: copied answers must never pass for predictions."""
    import numpy as np

    count = cells = 0
    # A column of tags that is empty in every row gives no labels.
    filled_in = False
    with warnings.catch_warnings(action="ignore"):
        for rows in model.read(files, labels_only=True, **options):
            if rows.known is None:
                break
            count, cells = count + int((~np.isnan(rows.known)).sum()), cells + rows.known.size
            filled_in |= bool(count and (not rows.is_listing or (rows.known == 1).any()))
            if filled_in and not model.takes_known_labels:
                break
    if not filled_in:
        return False
    if not model.takes_known_labels:
        note = f"The file's labels are not used, since {model.method} cannot take known labels."
    elif count == cells:
        note = "The file gives every label, which would leave nothing to predict, so none is used."
    else:
        note = f"Using the {count} labels that the file gives, and copying them to the output (see --ignore-labels)."
    print(note, file=sys.stderr)
    return model.takes_known_labels and count < cells
