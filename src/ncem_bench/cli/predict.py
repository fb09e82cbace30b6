"""Apply a saved model to new rows, and write their scores and labels as CSV."""

import argparse
import sys
from pathlib import Path
from typing import Any

from ncem_bench.cli.arguments import add_file_arguments, check_output
from ncem_bench.errors import InputError

EXAMPLES = """
  ncem predict birds.ncem new.csv --output scores.csv

Columns are matched by name. If the file gives some labels, an energy model uses them to infer the
rest. The output has a row for each row: NAME_score for every label, then NAME as 0 or 1.
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a file from `ncem train`")
    add_file_arguments(parser, with_labels=False)
    parser.add_argument("-o", "--output", type=Path, required=True, help="the CSV file to write")
    parser.add_argument("--ignore-labels", action="store_true", help="do not use labels that the file gives")


def execute(arguments: argparse.Namespace) -> None:
    import pandas as pd

    from ncem_bench.data.rows import load_rows
    from ncem_bench.report.files import write_table
    from ncem_bench.saving.model_file import load_model
    from ncem_bench.saving.table_model import TableModel

    check_output(arguments.output, [arguments.model, *arguments.files])
    model = load_model(arguments.model)
    if not isinstance(model, TableModel):
        raise InputError(
            f"{arguments.model} has no column names to match. Use `ncem train`, or load_model in Python."
        )
    X, given = load_rows(
        arguments.files, model.columns, model.label_names, model.labels, **dict(arguments.read)
    )
    known = None if arguments.ignore_labels else _labels_to_use(model, given)
    scores, names = model.decision_function(X, known), model.label_names
    suffix = "_score"
    while any(name + suffix in names for name in names):
        suffix = "_" + suffix
    parts = (
        pd.DataFrame(scores, columns=[name + suffix for name in names]),
        pd.DataFrame(model.decide(scores, known), columns=names),
    )
    write_table(arguments.output, pd.concat(parts, axis=1))
    print(f"Wrote {len(scores)} rows to {arguments.output}.")


def _labels_to_use(model: Any, given: Any) -> Any:
    """Say what becomes of the file's labels: copied answers must never pass for predictions."""
    import numpy as np

    count = 0 if given is None else int((~np.isnan(given)).sum())
    if not count:
        return None
    if not model.takes_known_labels:
        note, given = f"The file's labels are not used, since {model.method} cannot take known labels.", None
    elif count == given.size:
        note, given = (
            "The file gives every label, which would leave nothing to predict, so none is used.",
            None,
        )
    else:
        note = f"Using the {count} labels that the file gives, and copying them to the output (see --ignore-labels)."
    print(note, file=sys.stderr)
    return given
