# The plan of the experiment, the jobs that it still needs, and the lookups that the rules share.
import atexit
import os
import shlex
import sys
from functools import cache
from pathlib import Path

from snakemake.logging import logger as snakemake_logger

from ncem_bench.experiment.config.loading import load_config
from ncem_bench.experiment.config.yaml_file import read_yaml
from ncem_bench.experiment.plan.data import slug
from ncem_bench.experiment.plan.experiment import Plan
from ncem_bench.experiment.plan.sources import our_source
from ncem_bench.experiment.running import console
from ncem_bench.experiment.running.schedule import parse_folds
from ncem_bench.experiment.running.workflow import Run, Unwatched
from ncem_bench.experiment.scoring.freshness import per_fold_files
from ncem_bench.report.written import CSV_FILES

ENVIRONMENT = Path(workflow.basedir, "environment.yml")

with console.one_line_errors():
    if workflow.is_main_process:
        for path in workflow.config_settings.configfiles:
            read_yaml(Path(path))
    # `config` holds only what the user set. It is laid over the three default files in config/.
    origin = {"command": os.environ.get("NCEM_COMMAND") or shlex.join(["snakemake", *sys.argv[1:]]), "overlay": config}
    plan = Plan(load_config(config), origin)
    run = Run(plan, workflow.is_main_process)

if workflow.is_main_process and not (workflow.output_settings.dryrun or workflow.output_settings.verbose):
    console.keep_chatter_in_log(snakemake_logger, lambda: shows_report() and atexit.register(console.show_results, plan))


wildcard_constraints:
    data=r"[\w-]+",
    dataset=r"[\w-]+",
    fit=r"[\w-]+/[\w-]+/\w+",
    folds=r"\d[\dto_]*",


@cache
def jobs():
    """The run, with its jobs planned."""
    asked, limits = workflow.dag_settings, workflow.resource_settings
    forced = {"download_dataset", "read_dataset", "train_folds"} if asked.forceall else set(asked.forcerun)
    # A cluster's profile gives a number of jobs in place of cores.
    at_once = limits.nodes if 1 < (limits.nodes or 0) < sys.maxsize else limits.cores
    run.plan_jobs("side_claims" in asked.targets, forced, at_once or 1)
    return run


def shows_report():
    return set(workflow.dag_settings.targets) <= {"all", "compare", "report", "side_claims"}


def data_of(wildcards):
    return next(data for data in plan.datasets if data.id == wildcards.data)


def dataset_of(wildcards):
    return next(data for data in plan.datasets if slug(data.name) == wildcards.dataset)


def fit_of(wildcards):
    return plan.fits[wildcards.fit]


def folds_of(wildcards):
    return parse_folds(wildcards.folds)


def gpus_for(device):
    return 1 if device.startswith(("cuda", "auto")) else None


def scorings(wildcards):
    return jobs().scorings()


def start_run():
    training = [job.wildcards for job in workflow.dag.needrun_jobs() if job.rule.name == "train_folds"]
    with console.one_line_errors():
        jobs().start([(fit_of(each), folds_of(each)) for each in training], workflow.local_exec, workflow.scheduler)


def finish_run():
    run.finish(shows_report())


def finish_failed_run():
    run.finish_after_error(any(job.rule.name == "gather_results" for job in workflow.dag.jobs), shows_report())
