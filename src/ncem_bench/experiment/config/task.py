"""An experiment has one task, which its data sets decide. All else in it must suit that task."""

from typing import Any

from ncem_bench.conditions import KINDS
from ncem_bench.errors import InputError
from ncem_bench.experiment.config.checks import Config
from ncem_bench.experiment.config.conditions import conditions_of
from ncem_bench.experiment.config.variants import full_definition, source_methods
from ncem_bench.metrics.registry import metric_named
from ncem_bench.tasks import Task, task_of


def task_of_experiment(config: Config) -> Task:
    first_of = {task_of(config["dataset_definitions"][name]): name for name in reversed(config["datasets"])}
    if len(first_of) > 1:
        found = " and ".join(f"'{name}' has {task.noun}" for task, name in first_of.items())
        raise InputError(f"Config: {found}, but an experiment has one task. Put them in two configs.")
    return next(iter(first_of))


def wrong_task(what: str, task: Task) -> InputError:
    return InputError(f"Config: {what} is not for {task.name}, and the data have {task.noun}. Remove it.")


def check_task(config: Config, task: Task) -> None:
    own = config.get("metric_definitions", {})
    for name in own.keys() & task.metrics.keys():
        raise InputError(f"Config: the metric '{name}' is built in. Give yours another name.")
    for name in config["metrics"]:
        if metric_named(name, own).takes not in task.offers:
            raise wrong_task(f"the metric '{name}'", task)
    for method in config["methods"]:
        check_task_of_method(config, method, task)
    if "labels" in task.offers:
        return
    if config["split"] == "iterative":
        raise wrong_task("`split: iterative`", task)
    for kind in (each.kind for dataset in config["datasets"] for each in conditions_of(config, dataset)):
        if KINDS[kind].supervision != "complete":
            raise wrong_task(f"the condition `{kind}`", task)


def check_task_of_method(config: Config, name: str, task: Task) -> None:
    """As far as its definition says. What its class is shows once that is imported."""
    definition = full_definition(config, name)
    if definition.get("task", task.name) != task.name:
        raise wrong_task(f"the method '{name}'", task)
    tune_for: Any = definition.get("tune_for", config["tune_for"])
    if (takes := metric_named(tune_for, config.get("metric_definitions")).takes) not in task.offers:
        raise wrong_task(f"`tune_for: {tune_for}`", task)
    if takes == "samples":
        raise InputError(
            f"Config: a search compares predictions, so it cannot have `tune_for: {tune_for}`. Try arrmse."
        )
    for source in source_methods(config, name):
        check_task_of_method(config, source, task)
