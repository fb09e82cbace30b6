# The plan of the experiment, the jobs that it still needs, and the lookups that the rules share.
import atexit
import os
import shlex
import sys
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

ENVIRONMENT = Path(workflow.basedir, "environment.yml")
TARGETS = set(workflow.dag_settings.targets)
SHOWS_REPORT = TARGETS <= {"all", "report", "side_claims"}


def forced_rules():
    steps = {"download_dataset", "read_dataset", "train_folds"}
    return steps if workflow.dag_settings.forceall else set(workflow.dag_settings.forcerun)


def jobs_at_once():
    settings = workflow.resource_settings
    return settings.nodes if 1 < (settings.nodes or 0) < sys.maxsize else settings.cores or 1


with console.one_line_errors():
    if workflow.is_main_process:
        for path in workflow.config_settings.configfiles:
            read_yaml(Path(path))
    # `config` holds only what the user set. It is laid over the three default files in config/.
    origin = {"command": os.environ.get("NCEM_COMMAND") or shlex.join(["snakemake", *sys.argv[1:]]), "overlay": config}
    plan = Plan(load_config(config), "side_claims" in TARGETS, origin)
    run = Run(plan, workflow.is_main_process, jobs_at_once(), forced_rules())

if workflow.is_main_process and not (workflow.output_settings.dryrun or workflow.output_settings.verbose):
    console.keep_chatter_in_log(snakemake_logger, lambda: SHOWS_REPORT and atexit.register(console.show_results, plan))


wildcard_constraints:
    data=r"[\w-]+",
    dataset=r"[\w-]+",
    fit=r"[\w-]+/[\w-]+/\w+",
    folds=r"\d[\dto_]*",


def data_of(wildcards):
    return next(data for data in plan.datasets if data.id == wildcards.data)


def dataset_of(wildcards):
    return next(data for data in plan.datasets if slug(data.name) == wildcards.dataset)


def fit_of(wildcards):
    return plan.fits[wildcards.fit]


def folds_of(wildcards):
    return parse_folds(wildcards.folds)


def start_run():
    training = [job.wildcards for job in workflow.dag.needrun_jobs() if job.rule.name == "train_folds"]
    with console.one_line_errors():
        run.start([(fit_of(each), folds_of(each)) for each in training], workflow.local_exec, workflow.scheduler)


def finish_run():
    run.finish(SHOWS_REPORT)


def finish_failed_run():
    run.finish_after_error(any(job.rule.name == "gather_results" for job in workflow.dag.jobs), SHOWS_REPORT)
