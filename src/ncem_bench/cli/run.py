"""Run an experiment in this folder. Other flags and targets go to Snakemake."""

import argparse
import os
import sys
from pathlib import Path

from ncem_bench.files import cache_home, can_write_in

EXAMPLES = """
  ncem run demo --cores 2
  ncem run paper --cores 8
  ncem run mine.yaml --cores 4 --dry-run
  ncem run paper side_claims --cores 8
  ncem run extended --profile slurm
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "experiment",
        metavar="EXPERIMENT",
        help="comes first: a YAML file, or a shipped one such as demo, paper or field",
    )
    # Declared so that it may also come first.
    parser.add_argument("-c", "--cores", default="all", metavar="N", help="default: %(default)s")


def snakemake_command(experiment: str, cores: str, others: list[str]) -> list[str]:
    from ncem_bench.experiment.config import experiment_file, workflow_root
    from ncem_bench.experiment.yaml_file import read_yaml

    root = workflow_root()
    if path := experiment_file(experiment):
        read_yaml(path)
    overlay = ["--configfile", str(path)] if path else []
    others = [
        str(root / "profiles" / word)
        if (flag, word) == ("--profile", "slurm") and not Path(word).is_dir()
        else word
        for flag, word in zip(["", *others], others, strict=False)
    ]
    # --cores comes last of ours, since Snakemake would take a target after --configfile for another file.
    ours = [
        "--workflow-profile",
        str(root / "profiles" / "default"),
        *overlay,
        "--snakefile",
        str(root / "Snakefile"),
    ]
    return [sys.executable, "-m", "snakemake", *ours, "--cores", cores, *others]


def execute(arguments: argparse.Namespace) -> None:
    if not can_write_in(cache_home() / "snakemake"):
        # Snakemake cannot start without its cache.
        os.environ["XDG_CACHE_HOME"] = str(Path(".snakemake/cache").resolve())
    # Becoming Snakemake leaves signals and the exit code to it.
    os.execv(sys.executable, snakemake_command(arguments.experiment, arguments.cores, arguments.others))
