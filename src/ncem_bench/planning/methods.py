"""From a method's definition to all that determines its fits."""

import math
from collections.abc import Iterator
from typing import Any

from ncem_bench.errors import InputError
from ncem_bench.planning.code_version import code_version, dependencies
from ncem_bench.planning.config import Config

_OPTIONS = ("choose_epoch", "per_label", "missing_labels")


def resolve_method(config: Config, name: str) -> dict[str, Any]:
    """Return the method as `experiment.fold` takes it. Only settings that affect it are included."""
    definition = config["method_definitions"][name]
    base = config["method_definitions"].get(definition.get("settings_from"), {})
    estimator = definition.get("estimator") or base["estimator"]
    params = base.get("params", {}) | definition.get("params", {})
    search = {key: values for key, values in definition.get("search", {}).items() if key not in params}
    options = {key: value for key, value in (base | definition).items() if key in _OPTIONS}
    options["validation_rows"] = config["validation_rows"]
    if math.prod(map(len, search.values())) > config.get("max_candidates", math.inf):
        options["max_candidates"] = config["max_candidates"]
    if is_neural(estimator):
        options |= config["halving"]
        if estimator.startswith("ncem_bench."):
            params = {key: config[key] for key in ("device", "precision") if key not in search} | params
    method = {"estimator": estimator, "params": params, "search": search, "options": options}
    return method | {key: definition[key] for key in ("repeat_layers",) if key in definition}


def is_neural(estimator: str) -> bool:
    return "ncem_bench.models.neural" in dependencies(estimator)


def _import_paths(value: Any) -> Iterator[str]:
    if isinstance(value, dict) and isinstance(value.get("estimator"), str):
        yield value["estimator"]
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else []:
        yield from _import_paths(item)


def method_code(method: dict[str, Any]) -> str:
    """The version of the code that runs a fold of this method, nested estimators included."""
    return code_version("ncem_bench.experiment.fold", *_import_paths(method))


def check_method(config: Config, name: str) -> None:
    """Import and construct a method with each searched value, so that a slip shows before any job starts."""
    from sklearn.base import clone

    from ncem_bench.experiment.estimators import build_estimator, check_names

    try:
        method = resolve_method(config, name)
        path, params = method["estimator"], method["params"]
        estimator = build_estimator(path, params)
        check_names(path, method["search"], estimator.get_params(deep=True))
        if not any(hasattr(estimator, way) for way in ("predict_proba", "decision_function", "predict")):
            raise InputError(f"'{path}' has no predict_proba, decision_function or predict.")
        tried = [{key: value} for key, values in method["search"].items() for value in values]
        for settings in tried or [{}]:
            candidate = clone(build_estimator(path, params | settings))
            getattr(candidate, "check_settings", lambda: None)()
    except (ValueError, TypeError, RuntimeError, AttributeError, SyntaxError) as error:
        raise InputError(f"Config: method '{name}': {' '.join(str(error).split())}") from error
