"""Check a complete config before any job starts."""

from functools import cache
from typing import Any

from ncem_bench.errors import InputError, suggest
from ncem_bench.experiment.config.locations import ROOT
from ncem_bench.experiment.config.yaml_file import read_yaml
from ncem_bench.metrics.registry import REGRESSION_METRICS, is_built_in, metric_named

Config = dict[str, Any]

_RESERVED_NAMES = ("reference", "fits")
# A metric's name is also that of its column in folds.csv and of its table.
_TAKEN_COLUMNS = {
    *(
        "dataset",
        "method",
        "variant",
        "fold",
        "repeat",
        "threshold",
        "threshold_rule",
        "params",
        "fit_key",
        "record_id",
    ),
    *("decide_for", "fit_seconds", "fit_cpu_seconds", "predict_seconds", "peak_mb"),
    *("unranked_rows", "test_rows", "train_rows", "dropped_rows", "condition", "level"),
    *("ranks", "ranks_held_out", "leaderboard", "leaderboard_held_out"),
    *("datasets", "audit", "friedman", "settings", "conditional", "bayes"),
}
# What stands in place of an estimator, and the keys that may go with it.
_UNTRAINED_KEYS = {"scores": ("title", "threshold"), "blend": ("title", "tune_for", "revision", "task")}


def check_config(config: Config) -> None:
    _check_schema(config)
    _check_names(config)
    _check_metrics(config)


@cache
def _schema() -> Config:
    schema, dataset = (
        read_yaml(ROOT / f"workflow/schemas/{name}.schema.yaml") for name in ("config", "dataset")
    )
    schema["properties"]["dataset_definitions"]["additionalProperties"] = dataset
    dataset["properties"]["conditions"] = schema["properties"]["conditions"]
    return schema


def _check_schema(config: Config) -> None:
    # Jobs import this module for its types alone.
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match

    errors = list(Draft202012Validator(_schema()).iter_errors(config))
    # A misspelt key also shows as a missing one, but only the misspelling points to the cure.
    error = best_match([error for error in errors if error.validator == "additionalProperties"] or errors)
    if error:
        raise InputError(_explain(error))


def _explain(error: Any) -> str:
    place = ".".join(str(part) for part in error.absolute_path if isinstance(part, str))
    schema: Any = error.schema
    if error.validator == "additionalProperties":
        valid = schema.get("properties", {})
        unknown = next(key for key in error.instance if key not in valid)
        return f"Config: unknown key '{unknown}'{f' in {place}' if place else ''}. {suggest(unknown, valid)}"
    if error.validator == "enum":
        return f"Config: {place} cannot be '{error.instance}'. {suggest(error.instance, map(str, schema['enum']))}"
    about = " ".join(schema.get("description", "").split())
    return f"Config: {place or 'top level'}: {error.message}. {about}".rstrip()


def _check_choice(what: str, name: str, choices: Any) -> None:
    if name not in choices:
        raise InputError(f"Config: unknown {what} '{name}'. {suggest(name, choices)}")


def _check_names(config: Config) -> None:
    name, methods = config["name"], config["method_definitions"]
    if name.lower() in _RESERVED_NAMES:
        raise InputError(
            f"Config: the name '{name}' is reserved for results/{name.lower()}/. Choose another."
        )
    if "control" in config:
        _check_choice("control", config["control"], config["methods"])
    for method in [*config.get("ablations", {}), *config.get("sweeps", {})]:
        _check_choice("method to vary", method, config["methods"])
    for dataset in [*config["datasets"], *config.get("development_datasets", [])]:
        _check_choice("data set", dataset, config["dataset_definitions"])
        share = config["dataset_definitions"][dataset].get("top_features")
        if isinstance(share, float) and share > 1:
            raise InputError(
                f"Config: top_features of '{dataset}' is {share}. Give a share up to 1.0, or a whole count."
            )
    for method in [*config["methods"], *config.get("side_claims", {})]:
        _check_method(methods, method)
        if method not in config["methods"] and "settings_from" not in methods[method]:
            raise InputError(
                f"Config: the side claim '{method}' needs `settings_from`, to name the method that it varies."
            )
    for datasets in config.get("side_claims", {}).values():
        for dataset in [] if datasets == "all" else datasets:
            _check_choice("data set", dataset, config["dataset_definitions"])


def _check_method(methods: Config, name: str, within: tuple[str, ...] = ()) -> None:
    _check_choice("method", name, methods)
    if name in within:
        raise InputError(f"Config: the blend '{name}' is among its own members. Remove it from them.")
    definition = methods[name]
    if base := definition.get("settings_from"):
        _check_choice("method", base, [other for other in methods if "settings_from" not in methods[other]])
    sources = [key for key in _UNTRAINED_KEYS if key in definition]
    if not sources and "estimator" not in methods[base or name]:
        raise InputError(f"Config: method '{base or name}' needs `estimator`, the import path of its class.")
    if sources and (idle := definition.keys() - {sources[0], *_UNTRAINED_KEYS[sources[0]]}):
        raise InputError(
            f"Config: method '{name}' has `{sources[0]}`, so it trains nothing. Remove `{min(idle)}`."
        )
    if "threshold" in definition and "scores" not in definition:
        raise InputError(
            f"Config: method '{name}' gets its threshold from validation rows. Remove `threshold`."
        )
    for member in definition.get("blend", []):
        _check_method(methods, member, (*within, name))


def _check_metrics(config: Config) -> None:
    definitions = config.get("metric_definitions", {})
    for name in definitions:
        is_taken = is_built_in(name) and name not in REGRESSION_METRICS  # Those are free in a classification.
        if is_taken or name in _TAKEN_COLUMNS or not name.isidentifier() or not name.isascii():
            raise InputError(
                f"Config: a metric cannot be called '{name}'. Choose a word of letters, digits and underscores "
                "that no built-in metric, table or column has, and put any other wording under `title`."
            )
    tuned = [method.get("tune_for", config["tune_for"]) for method in config["method_definitions"].values()]
    for name in [*config["metrics"], *tuned, *(config["rope"] if isinstance(config["rope"], dict) else [])]:
        try:
            metric_named(name, definitions)
        except InputError as error:
            raise InputError(f"Config: {error}") from None
