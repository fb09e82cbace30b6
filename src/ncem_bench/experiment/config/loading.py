"""From what a user wrote to the complete, checked config of an experiment."""

from ncem_bench.errors import ConfigError
from ncem_bench.experiment.config.built_ins import default_config, is_own_method
from ncem_bench.experiment.config.checks import Config, check_config
from ncem_bench.experiment.config.layers import DEFINITION_KEYS, Layers
from ncem_bench.experiment.config.merging import laid_over
from ncem_bench.experiment.config.schema import check_nulls, check_schema
from ncem_bench.experiment.config.task import check_task, task_of_experiment
from ncem_bench.experiment.config.variants import with_variants
from ncem_bench.method_kinds import estimator_paths
from ncem_bench.model_selection.decision_rules import rule_for
from ncem_bench.results.known_faults import corrupt_datasets
from ncem_bench.tasks import Task

# A config may set these and still be the experiment that it extends.
_SAME_EXPERIMENT = {
    *("name", "mirror", "reuse", "folds_per_job", "device", "timeout_minutes", "side_claims"),
    *("metrics", "metric_definitions", "alpha", "control", "rope", "development_datasets"),
}


def load_config(written: Layers | Config, task: Task | None = None) -> Config:
    """The data sets decide the task, and so some defaults. `task` is for data that the config does not name."""
    layers = written if isinstance(written, Layers) else Layers.of_keys(written)
    steps = layers.steps
    with layers.naming_files():
        config = _laid_over_defaults(steps, {})
        task = task or task_of_experiment(config)
        if task.defaults:
            config = _laid_over_defaults(steps, task.defaults)
        config["task"] = task.name
        if not any("metrics" in step for step in steps):
            config["has_default_metrics"] = True
        check_task(config, task)
        config = _with_repaired_datasets(config, steps)
        if "labels" in task.offers and config["decide_for"] == "listed":
            _name_a_single_rule(config)
        return with_variants(config)


def _name_a_single_rule(config: Config) -> None:
    """`listed` may come to the same as `micro_f1`. Under one name, the rows of either can be reused for the other."""
    if {rule_for(name) for name in config["metrics"]} == {"micro_f1"}:
        config["decide_for"] = "micro_f1"


def _laid_over_defaults(steps: list[Config], task_defaults: Config) -> Config:
    config = default_config() | task_defaults
    for step in steps:
        # A heading whose entries are all commented out defines nothing, and removes nothing.
        empty_headings = [key for key in DEFINITION_KEYS if step.get(key) is None and key in default_config()]
        overlay = {key: value for key, value in step.items() if key not in ("extends", *empty_headings)}
        if not task_defaults:  # Otherwise they have been checked, against defaults that hold more names.
            check_nulls(overlay, config)
        inherited = config
        config = laid_over(inherited, overlay, default_config())
        check_schema(config, already_checked=inherited)
        _drop_inherited_revisions(config, inherited, overlay.get("method_definitions", {}))
        if step.get("extends") and "name" not in step:
            _check_is_same_experiment(config, inherited)
    check_config(config)
    return config


def _check_is_same_experiment(config: Config, extended: Config) -> None:
    for key in {**extended, **config}:
        if config.get(key) != extended.get(key) and key not in _SAME_EXPERIMENT:
            raise ConfigError(
                f"this config changes `{key}`, so its tables would overwrite those of '{config['name']}'. "
                "Give it a name of its own, such as `name: mine`.",
                key,
            )


def _with_repaired_datasets(config: Config, steps: list[Config]) -> Config:
    """The paper's corrupt files serve its replication. A user's method runs on them only where they are named."""
    if not any(is_own_method(config, name) for name in config["methods"]):
        return config
    named: set[str] = set()
    for step in steps:
        named.update(map(str, step.get("datasets") or []), map(str, step.get("dataset_definitions") or {}))
    inherited = [name for name in config["datasets"] if name not in named]
    repaired = corrupt_datasets({name: config["dataset_definitions"][name] for name in inherited})
    if repaired:
        for key in ("datasets", "development_datasets"):
            config[key] = list(dict.fromkeys(repaired.get(name, name) for name in config.get(key, [])))
    return config


def _drop_inherited_revisions(config: Config, inherited: Config, given: Config) -> None:
    """A built-in method's revision vouches for its own estimators, and for none that the user nests in it."""
    for name in config["method_definitions"].keys() & inherited["method_definitions"].keys():
        has_own_revision = "revision" in (given.get(name) or {})
        if not has_own_revision and _code_named_by(config, name) != _code_named_by(inherited, name):
            config["method_definitions"][name].pop("revision", None)


def _code_named_by(config: Config, name: str) -> set[str]:
    definitions = config["method_definitions"]
    base = definitions.get(definitions[name].get("settings_from"))
    return set(estimator_paths([definitions[name], base]))
