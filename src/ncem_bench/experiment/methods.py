"""From a method's definition to all that determines its fits."""

import inspect
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from ncem_bench.errors import InputError
from ncem_bench.experiment.config import Config
from ncem_bench.experiment.estimators import build_estimator, check_names
from ncem_bench.experiment.sources import is_own, own_source
from ncem_bench.importing import import_object

_OPTIONS = ("choose_epoch", "per_label", "missing_labels")
_NEURAL = ("CGMVAE", "CRBM", "DBM", "ExactNCEM", "MLP", "NCEM", "NNet", "TorchClassifier")
# Searched by halving as the networks are, but with no use for torch or a device.
_GROWN_IN_STAGES = ("ncem_bench.Forest",)
_USUAL_AIM = "average_precision"


def resolve_method(config: Config, name: str) -> dict[str, Any]:
    """Return the method as `experiment.fold` takes it. Only settings that affect it are included."""
    definition = config["method_definitions"][name]
    base = config["method_definitions"].get(definition.get("settings_from"), {})
    untrained = {key: definition[key] for key in ("scores", "blend") if key in definition}
    estimator = "" if untrained else definition.get("estimator") or base["estimator"]
    params = base.get("params", {}) | definition.get("params", {})
    search = {key: values for key, values in definition.get("search", {}).items() if key not in params}
    options = {key: value for key, value in (base | definition).items() if key in _OPTIONS}
    options["validation_rows"] = config["validation_rows"]
    if (
        tune_for := (base | definition).get("tune_for", config.get("tune_for", _USUAL_AIM))
    ) != _USUAL_AIM and "scores" not in untrained:
        own = own_metrics(config, [tune_for])
        options["tune_for"] = {
            name: {k: v for k, v in entry.items() if k != "title"} for name, entry in own.items()
        } or tune_for
    if math.prod(map(len, search.values())) > config.get("max_candidates", math.inf):
        options["max_candidates"] = config["max_candidates"]
    if is_neural(estimator) or estimator in _GROWN_IN_STAGES:
        options |= config["halving"] | (base | definition).get("halving", {})
    if is_neural(estimator) and estimator.startswith("ncem_bench."):
        params = {key: config[key] for key in ("device", "precision") if key not in search} | params
    if config["device"] != "cpu" and "device" not in search and _has_own_device(estimator):
        params = {"device": config["device"]} | params
    method = {"estimator": estimator, "params": params, "search": search, "options": options} | untrained
    if not (base | definition).get("known_labels", True):
        method["known_labels"] = False
    return method | {key: definition[key] for key in ("repeat_layers",) if key in definition}


def own_metrics(config: Config, names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """The definitions of those of these metrics that are the user's, each with a hash of its source."""
    found = {name: entry for name in names if (entry := config.get("metric_definitions", {}).get(name))}
    for name, entry in found.items():
        try:
            if not callable(import_object(entry["function"])):
                raise InputError(f"'{entry['function']}' is not a function.")
        except InputError as error:
            raise InputError(f"Config: metric '{name}': {error}") from error
    return {name: entry | {"source": own_source([entry["function"]]).hash()} for name, entry in found.items()}


def _has_own_device(estimator: str) -> bool:
    return (
        bool(estimator)
        and is_own(estimator)
        and "device" in inspect.signature(import_object(estimator)).parameters
    )


def is_neural(estimator: str) -> bool:
    """Whether it trains by epochs. Ours are listed, since importing torch takes seconds."""
    if estimator.startswith("ncem_bench."):
        return estimator.rpartition(".")[2] in _NEURAL
    return bool(estimator) and is_own(estimator) and hasattr(import_object(estimator), "iter_epochs")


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
