"""From a method's definition to all that determines its fits."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ncem_bench.errors import InputError
from ncem_bench.experiment.config import Config
from ncem_bench.experiment.estimators import build_estimator, check_names, import_class
from ncem_bench.experiment.sources import is_own

_OPTIONS = ("choose_epoch", "per_label", "missing_labels")
_NEURAL = ("CRBM", "ExactNCEM", "MLP", "NCEM", "NNet")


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
    """Whether it trains by epochs. Ours are listed, since importing torch takes seconds."""
    if estimator.startswith("ncem_bench."):
        return estimator.rpartition(".")[2] in _NEURAL
    return is_own(estimator) and hasattr(import_class(estimator), "iter_epochs")


def check_method(config: Config, name: str) -> None:
    """Import and construct a method with each searched value, so that a slip shows before any job starts."""
    from sklearn.base import clone

    with naming_method(name):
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


@contextmanager
def naming_method(name: str) -> Iterator[None]:
    """Report a slip in a method's definition or module as one line."""
    try:
        yield
    except (ValueError, TypeError, RuntimeError, AttributeError, SyntaxError) as error:
        raise InputError(f"Config: method '{name}': {' '.join(str(error).split())}") from error
