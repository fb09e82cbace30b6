# The plan of the experiment, the jobs that it still needs, and the lookups that the rules share.
import atexit
import os
import shlex
import sys
from functools import cache
from pathlib import Path

from snakemake.logging import logger as snakemake_logger
from snakemake.resources import Resources

from ncem_bench.experiment.config.layers import Layers
from ncem_bench.experiment.config.loading import load_config
from ncem_bench.experiment.plan.data import slug
from ncem_bench.experiment.plan.experiment import Plan
from ncem_bench.experiment.running import console, memory
from ncem_bench.experiment.running.needed_jobs import Request
from ncem_bench.experiment.running.schedule import parse_folds
from ncem_bench.experiment.running.starting import training_modules
from ncem_bench.experiment.running.unwatched import Unwatched
from ncem_bench.experiment.running.workflow import Run

# The priority of a training job is its place in the run's order, which is always below this.
BEFORE_TRAINING = 10**9

with console.one_line_errors():
    # The files are read again, and not taken from Snakemake's `config`, so that an error can name its file.
    layers = Layers.of_workflow(
        workflow.config_settings.configfiles, dict(workflow.config_settings.config or {}), Path(workflow.basedir)
    )
    if workflow.is_main_process:
        console.show_config_files(layers)
    command = os.environ.get("NCEM_COMMAND") or shlex.join(["snakemake", *sys.argv[1:]])
    with layers.naming_files():
        plan = Plan(load_config(layers), {"command": command})
        run = Run(plan, workflow.is_main_process)


def show_results_at_exit():
    if wants_report():
        atexit.register(console.show_results, plan)


if workflow.is_main_process and not (workflow.output_settings.dryrun or workflow.output_settings.verbose):
    console.keep_chatter_in_log(snakemake_logger, when_up_to_date=show_results_at_exit)


wildcard_constraints:
    data=r"[\w-]+",
    dataset=r"[\w-]+",
    fit=r"[\w-]+/[\w-]+/\w+",
    folds=r"\d[\dto_]*",


@cache
def jobs():
    """The jobs that the run still needs."""
    asked, limits = workflow.dag_settings, workflow.resource_settings
    forced = {"download_dataset", "read_dataset", "train_folds"} if asked.forceall else set(asked.forcerun)
    # A cluster's profile gives a number of jobs in place of cores.
    at_once = limits.nodes if 1 < (limits.nodes or 0) < sys.maxsize else limits.cores
    request = Request(
        side_claims="side_claims" in asked.targets, report=wants_report(), forced=frozenset(forced), cores=at_once or 1
    )
    return run.plan_jobs(request)


def wants_report():
    targets = set(workflow.dag_settings.targets)
    return not targets or bool(targets & {"all", "compare", "report", "side_claims"})


def unless_the_user_sets(**resources):
    """Snakemake lets a rule's resources overrule --default-resources, so leave out those that the user has set there."""
    given = Resources.from_mapping(workflow.resource_settings.default_resources or {})
    # It adds defaults of its own to the user's. `mem` and `mem_mib` are `mem_mb` in other units.
    users = set(given.args) - set(Resources.default("full").args)
    kinds = {setting.partition("=")[0].partition("_")[0] for setting in users}
    return {name: value for name, value in resources.items() if name.partition("_")[0] not in kinds}


def data_of(wildcards):
    return next(data for data in plan.datasets if data.id == wildcards.data)


def dataset_of(wildcards):
    return next(data for data in plan.datasets if slug(data.name) == wildcards.dataset)


def fit_of(wildcards):
    return plan.fits[wildcards.fit]


def folds_of(wildcards):
    return parse_folds(wildcards.folds)


def fits_on(data):
    return [fit for fits in plan.tables_of(data.name).values() for fit in fits]


def minutes_to_train(wildcards):
    for_each_fold = max(60, int(plan.config.get("timeout_minutes", 0)) + 10)
    return for_each_fold * len(folds_of(wildcards))


def gpus_for(device):
    return 1 if device.startswith(("cuda", "auto")) else None


def start_run():
    to_run = list(workflow.dag.needrun_jobs())
    training = [(fit_of(job.wildcards), folds_of(job.wildcards)) for job in to_run if job.rule.name == "train_folds"]
    writes = any(job.rule.name == "write_results" for job in to_run)
    with console.one_line_errors(), layers.naming_files():
        run.start(jobs(), training, writes, workflow.local_exec, workflow.scheduler)
