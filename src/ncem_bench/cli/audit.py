"""Check a data file or a built-in set for faults that would make results wrong."""

import argparse
import textwrap
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ncem_bench.cli.arguments import add_file_arguments, check_output, reader_arguments
from ncem_bench.errors import InputError, suggest

if TYPE_CHECKING:
    from ncem_bench.data.audit import Finding
    from ncem_bench.data.dataset import Dataset

EXAMPLES = """
  ncem audit rcv1subset2
  ncem audit survey.csv --labels sea,sky --output audit.csv

The exit code is 0 whatever is found. Overlap between training and test rows is counted on the default folds.
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_arguments(parser)
    parser.add_argument(
        "-o", "--output", type=Path, metavar="CSV", help="also write the findings to this file"
    )


def execute(arguments: argparse.Namespace) -> None:
    from ncem_bench.data.audit import audit
    from ncem_bench.data.definitions import is_url
    from ncem_bench.data.split import outer_splits
    from ncem_bench.experiment.api import load_dataset
    from ncem_bench.experiment.config.loading import default_config
    from ncem_bench.experiment.plan.folds import folds_of
    from ncem_bench.experiment.scoring.gather import write_audit

    if arguments.output:
        check_output(arguments.output, [*arguments.files, *(arguments.labels or [])])
    config, name = default_config(), " + ".join(arguments.files)
    built_in, reading = config["dataset_definitions"], reader_arguments(arguments)
    findings: list[Finding] = []
    if name in built_in and not Path(name).is_file():
        data = load_dataset(name, **{key: value for key, value in reading.items() if value})
    elif len(arguments.files) == 1 and not (Path(name).exists() or Path(name).suffix or is_url(name)):
        raise InputError(f"'{name}' is neither a file nor a built-in data set. {suggest(name, built_in)}")
    else:
        data, findings = _read_files(arguments.files, **reading)
    units = len(data.Y) if data.groups is None else data.groups.max() + 1
    findings = (
        audit(data, outer_splits(folds_of(data, config | {"folds": min(config["folds"], units)}))) + findings
    )
    print(f"{name}: {data.X.shape[0]} rows, {data.X.shape[1]} features, {data.Y.shape[1]} labels.")
    for finding in findings:
        print(f"\n{finding.severity}: {finding.check}\n{textwrap.indent(finding.detail, '  ')}")
    if not findings:
        print("The checks found nothing.")
    if arguments.output:
        write_audit(arguments.output, {name: findings})


def _read_files(files: list[str], labels: Any, **given: Any) -> tuple["Dataset", list["Finding"]]:
    """What would stop an experiment from reading the files becomes a finding, as far as it can."""
    from ncem_bench.data.audit import Finding
    from ncem_bench.data.load import build_dataset, opened_table
    from ncem_bench.data.options import read_options
    from ncem_bench.data.proposals import propose_labels, propose_roles, unusable_columns

    options = read_options(given)
    with opened_table(files, labels, options) as (table, labels):
        if labels is None and not table.declared_labels and (labels := propose_labels(table, options)[0]):
            print(f"Taking the labels to be {labels}. If they are not, give --labels.")
        options = replace(options, text=propose_roles(table, labels, options)[0].text, embedding=None)
        faults = unusable_columns(table, labels, options)
        numeric = {column.name for column in table.columns if column.categories is None} & set(faults)
        options = replace(
            options,
            ignore=[*options.ignore, *(faults.keys() - numeric)],
            types={**options.types, **dict.fromkeys(numeric, "numeric")},
        )
        data = build_dataset(table, labels, options)
    return data, [Finding("unusable_column", "warning", fault) for fault in faults.values()]
