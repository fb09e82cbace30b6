"""Fit one built-in method, with its search, preprocessing and threshold, and save it."""

import argparse
import logging
import sys
from pathlib import Path

from ncem_bench.cli.arguments import (
    add_file_arguments,
    check_output,
    key_and_value,
    reader_arguments,
    yaml_value,
)
from ncem_bench.errors import InputError, suggest

EXAMPLES = """
  ncem train birds.arff --output birds.ncem
  ncem train survey.csv --labels last:2 --ignore id --method ncem --param max_epochs=50 -o survey.ncem
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_arguments(parser)
    parser.add_argument("-m", "--method", default="ncem-exact", help="default: %(default)s")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the model file to write")
    parser.add_argument(
        "--param",
        action="append",
        default=[],
        type=key_and_value,
        metavar="KEY=VALUE",
        help="fix a setting of the method, which is then not searched; may be repeated",
    )
    parser.add_argument("--seed", type=int, default=0, help="default: %(default)s")
    parser.add_argument(
        "--top-features",
        type=yaml_value,
        metavar="N",
        help="keep this count, or share, of the commonest features",
    )
    parser.add_argument("--binarize", action="store_true", help="reduce features to present or absent")
    parser.add_argument("-v", "--verbose", action="store_true", help="show each candidate's progress")


def execute(arguments: argparse.Namespace) -> None:
    from ncem_bench.data.audit import audit
    from ncem_bench.data.load import load_dataset
    from ncem_bench.experiment.config import default_config, load_config, workflow_root
    from ncem_bench.experiment.methods import check_method, resolve_method
    from ncem_bench.saving.model_file import save_model
    from ncem_bench.saving.table_model import TableModel

    name, definitions = arguments.method, default_config(workflow_root())["method_definitions"]
    ours = [
        key for key, method in definitions.items() if method.get("estimator", "").startswith("ncem_bench.")
    ]
    if name not in ours:
        raise InputError(f"'{name}' is not a method that can be saved. {suggest(name, ours)}")
    check_output(arguments.output, [*arguments.files, *(arguments.labels or [])])
    config = load_config({"name": "train", "method_definitions": {name: {"params": dict(arguments.param)}}})
    check_method(config, name)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("ncem_bench").setLevel(logging.INFO if arguments.verbose else logging.WARNING)

    reading = reader_arguments(arguments)
    data = load_dataset(arguments.files, **reading)
    for finding in audit(data):
        if finding.severity != "note":
            print(f"{finding.severity.capitalize()}: {finding.detail}", file=sys.stderr)
    print(
        f"Training {name} on {data.X.shape[0]} rows, {data.X.shape[1]} features and {data.Y.shape[1]} labels.",
        flush=True,
    )
    preprocessing = {"top_features": arguments.top_features, "binarize": arguments.binarize}
    labels = reading["labels"] if isinstance(reading["labels"], dict) else None
    model = TableModel.train(name, resolve_method(config, name), preprocessing, data, labels, arguments.seed)
    save_model(model, arguments.output)
    search = model.pipeline["classify"].search_
    print(f"Chose {search.best_params_ or 'the defaults'} and the threshold {model.threshold:.3f}.")
    print(f"Saved to {arguments.output}.")
