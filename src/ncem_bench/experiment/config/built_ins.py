"""The fixed defaults, the built-in definitions, and which of those are the paper's. No user's file changes them."""

from functools import cache
from typing import Any

from ncem_bench.experiment.config.checks import Config
from ncem_bench.experiment.config.locations import BUILT_IN
from ncem_bench.experiment.config.merging import SOURCE_KEYS, typed
from ncem_bench.experiment.config.yaml_file import read_built_in_yaml
from ncem_bench.method_kinds import (
    Method,
    TrainedMethod,
)


@cache
def default_config() -> Config:
    """Shared by all callers, so not to be changed."""
    config = {"datasets": read_built_in_yaml(BUILT_IN / "paper.yaml")["datasets"]}
    for name in ("defaults.yaml", "datasets.yaml", "methods.yaml"):
        config |= read_built_in_yaml(BUILT_IN / name)
    return typed(config)


def is_own_method(config: Config, name: str) -> bool:
    given = config["method_definitions"].get(name, {})
    built_in = default_config()["method_definitions"].get(name, {})
    return any(given.get(key) != built_in.get(key) for key in SOURCE_KEYS)


def is_paper_method(name: str, method: Method) -> bool:
    paper = default_config()
    if name not in paper["methods"] or not isinstance(method, TrainedMethod):
        return False
    return method.estimator == paper["method_definitions"][name]["estimator"]


def is_paper_dataset(name: str, definition: dict[str, Any]) -> bool:
    paper = default_config()
    if name not in paper["datasets"]:
        return False
    return _without_wording(definition) == _without_wording(paper["dataset_definitions"][name])


def _without_wording(definition: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in definition.items() if key not in ("title", "description")}
