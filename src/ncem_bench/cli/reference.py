"""Compare a run with the committed reference results, or maintain those."""

import argparse
from pathlib import Path

from ncem_bench.errors import InputError
from ncem_bench.files import REFERENCES

EXAMPLES = """
  ncem reference compare results/mine results/reference/paper
  ncem reference refresh results/paper
  ncem reference rebuild
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, dest="action", metavar="ACTION")
    compare = actions.add_parser("compare", help="set each mean of a run beside the reference's")
    refresh = actions.add_parser(
        "refresh", help="merge a finished run into a reference, data set by data set"
    )
    for action in (compare, refresh):
        action.add_argument(
            "run", type=Path, metavar="RUN", help="an experiment's folder, such as results/paper"
        )
        action.add_argument(
            "reference",
            type=Path,
            nargs="?",
            metavar="REFERENCE",
            help=f"default: {REFERENCES}/ and the run's name",
        )
    refresh.add_argument("--allow-mixed-code", action="store_true", help="keep rows that other code made")
    refresh.add_argument(
        "--allow-missing-methods", action="store_true", help="accept a run of only some of the methods"
    )
    rebuild = actions.add_parser(
        "rebuild", help="remake the tables, figures and page from the per-fold files"
    )
    rebuild.add_argument(
        "folders", type=Path, nargs="*", metavar="FOLDER", help=f"default: each one in {REFERENCES}/"
    )


def execute(arguments: argparse.Namespace) -> None:
    from ncem_bench.experiment.config.locations import result_folder
    from ncem_bench.experiment.reference.compare import compare, format_comparison
    from ncem_bench.experiment.reference.refresh import refresh
    from ncem_bench.experiment.scoring.reporting import rebuild

    if arguments.action == "rebuild":
        folders = arguments.folders or sorted(path.parent for path in REFERENCES.glob("*/folds.csv"))
        if not folders:
            raise InputError(f"{REFERENCES}/ holds no results here. Run this in a clone, or name a folder.")
        for folder in folders:
            rebuild(folder)
            print(f"Rebuilt {folder}.")
        return
    target = arguments.reference or REFERENCES / arguments.run.resolve().name
    if arguments.action == "refresh":
        print(
            refresh(
                arguments.run,
                target,
                allow_mixed_code=arguments.allow_mixed_code,
                allow_missing_methods=arguments.allow_missing_methods,
            )
        )
    else:
        print(format_comparison(compare(arguments.run, result_folder(target))))
