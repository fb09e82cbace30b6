"""From what a user wrote to the complete, checked config of an experiment."""

from functools import cache

from ncem_bench.errors import InputError
from ncem_bench.experiment.config.checks import Config, check_config
from ncem_bench.experiment.config.locations import DEFAULT_FILES, ROOT, experiment_file
from ncem_bench.experiment.config.merging import SOURCE_KEYS, laid_over, typed, with_typed_keys
from ncem_bench.experiment.config.task import check_task, task_of_experiment
from ncem_bench.experiment.config.variants import with_variants
from ncem_bench.experiment.config.yaml_file import read_yaml
from ncem_bench.model_selection.decision_rules import rule_for
from ncem_bench.report.known_faults import corrupt_datasets
from ncem_bench.report.provenance import estimator_paths
from ncem_bench.tasks import Task

# An overlay may set these and still be the experiment that it extends.
_SAME_EXPERIMENT = {
    *("name", "mirror", "reuse", "folds_per_job", "device", "timeout_minutes", "side_claims"),
    *("metrics", "metric_definitions", "alpha", "control", "rope", "development_datasets"),
}


@cache
def default_config() -> Config:
    """Shared by all callers, so not to be changed."""
    files = (read_yaml(ROOT / "config" / name) for name in DEFAULT_FILES)
    return typed({key: value for file in files for key, value in file.items()})


def read_overlay(experiment: str) -> Config:
    """What a shipped experiment, or a YAML file, sets."""
    path = experiment_file(experiment)
    return read_yaml(path) if path else {}


def load_config(overlay: Config, task: Task | None = None) -> Config:
    """The data sets decide the task, and so some defaults. `task` is for data that the config does not name."""
    chain = _chain(typed(with_typed_keys(overlay)))
    config = _laid_over_defaults(chain, task.defaults if task else {})
    if task is None:
        task = task_of_experiment(config)
        config = _laid_over_defaults(chain, task.defaults) if task.defaults else config
    check_task(config := config | {"task": task.name}, task)
    if chain[0].get("extends") is None:
        config = _with_safe_defaults(config, chain)
    rules = {rule_for(name) for name in config["metrics"] if "labels" in task.offers}
    if config["decide_for"] == "listed" and rules == {"micro_f1"}:
        config["decide_for"] = "micro_f1"
    return with_variants(config)


def _laid_over_defaults(chain: list[Config], defaults: Config) -> Config:
    config = default_config() | defaults
    for each in chain:
        config = _completed(config, {key: value for key, value in each.items() if key != "extends"})
    return config


def _chain(overlay: Config, extended: tuple[str, ...] = ()) -> list[Config]:
    """The overlay, after those that it extends."""
    if (experiment := overlay.get("extends")) in extended:
        raise InputError(f"Config: {experiment} extends itself. Remove one `extends`.")
    if not isinstance(experiment, str | None):
        raise InputError("Config: extends takes one experiment or file, as in `extends: field`.")
    try:
        path = experiment_file(experiment or "paper")
    except InputError as error:
        raise InputError(f"Config: extends: {error}") from None
    earlier = _chain(typed(with_typed_keys(read_yaml(path))), (*extended, str(experiment))) if path else []
    return [*earlier, overlay]


def _with_safe_defaults(config: Config, chain: list[Config]) -> Config:
    """The paper's one threshold and its corrupt files serve its replication, and are no default for other studies."""
    if not any(each.get("decide_for") for each in chain):
        config["decide_for"] = "listed"
    if any(is_own_method(config, name) for name in config["methods"]):
        named = {
            str(name)
            for each in chain
            for key in ("datasets", "dataset_definitions")
            for name in each.get(key) or ()
        }
        repaired = corrupt_datasets(
            {name: config["dataset_definitions"][name] for name in config["datasets"] if name not in named}
        )
        for key in ("datasets", "development_datasets") if repaired else ():
            config[key] = list(dict.fromkeys(repaired.get(name, name) for name in config.get(key, [])))
    return config


def is_own_method(config: Config, name: str) -> bool:
    given, built_in = (each["method_definitions"].get(name, {}) for each in (config, default_config()))
    return any(given.get(key) != built_in.get(key) for key in SOURCE_KEYS)


def _completed(inherited: Config, overlay: Config) -> Config:
    config = laid_over(inherited, overlay, default_config())
    check_config(config)
    _drop_inherited_revisions(config, inherited, overlay.get("method_definitions") or {})
    changed = [
        key
        for key in {**inherited, **config}
        if config.get(key) != inherited.get(key) and key not in _SAME_EXPERIMENT
    ]
    if changed and "name" not in overlay:
        raise InputError(
            f"This config changes `{changed[0]}`, so its tables would overwrite those of '{config['name']}'. "
            "Give it a name of its own, such as `name: mine`."
        )
    return config


def _drop_inherited_revisions(config: Config, inherited: Config, given: Config) -> None:
    """A built-in method's revision vouches for its own estimators, and for none that the user nests in it."""

    def paths(config: Config, name: str) -> set[str]:
        definitions = config["method_definitions"]
        return set(
            estimator_paths([definitions[name], definitions.get(definitions[name].get("settings_from"))])
        )

    for name in config["method_definitions"].keys() & inherited["method_definitions"].keys():
        if "revision" not in (given.get(name) or {}) and paths(config, name) != paths(inherited, name):
            config["method_definitions"][name].pop("revision", None)
