"""From a method's definition to all that determines its fits."""

import inspect
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, NamedTuple

from ncem_bench.data.inputs.pretrained import pinned
from ncem_bench.errors import ConfigError, InputError
from ncem_bench.experiment.config.checks import Config
from ncem_bench.experiment.config.estimators import build_search
from ncem_bench.experiment.config.variants import full_definition
from ncem_bench.experiment.plan.sources import hash_named_files, our_source, own_source
from ncem_bench.files import cache_home, key_of, read_json, sorted_keys, write_json
from ncem_bench.importing import import_object
from ncem_bench.method_kinds import (
    BlendMethod,
    Grid,
    ImportedMethod,
    Method,
    TrainedMethod,
    grids_of,
    kind_of,
    members_of,
)
from ncem_bench.tasks import TASKS

USUAL_OBJECTIVE = "average_precision"
_OPTIONS = ("choose_epoch", "per_label", "missing_labels")
_DEFAULT_SETTINGS = {"device": "cpu", "precision": "float32"}


class Abilities(NamedTuple):
    """What a class declares of itself: see `MultiLabelClassifier`."""

    trains_by_epochs: bool = False
    settings: tuple[str, ...] = ()  # the keys of the config that its constructor takes
    relative_cost: float = 0.5
    takes_missing_labels: bool = False
    is_classifier: bool = False
    takes_text: bool = False
    takes_sparse_labels: bool = False
    pretrained_model: str = ""  # the default of its `model`, if it fine-tunes one
    takes_images: bool = False


_ABILITIES_OF_UNTRAINED = Abilities(relative_cost=0.01)


def abilities_of(estimator: str) -> Abilities:
    if estimator.startswith("ncem_bench."):
        return _our_abilities(estimator)
    # A method whose rows are reused need not be installed. For any other, `check_method` reports the error.
    with suppress(InputError):
        return _declared_by(estimator)
    return Abilities()


@cache
def _our_abilities(estimator: str) -> Abilities:
    """They are remembered on disk, since importing torch would add seconds to every start."""
    key = key_of([estimator, Abilities._fields, our_source("models")])
    path = cache_home() / "ncem-bench" / f"abilities-{key}.json"
    with suppress(OSError, ValueError):
        by_epochs, settings, *others = read_json(path)
        return Abilities(by_epochs, tuple(settings), *others)
    abilities = _declared_by(estimator)
    with suppress(OSError):
        write_json(path, abilities)
    return abilities


def _declared_by(estimator: str) -> Abilities:
    from sklearn.base import ClassifierMixin

    kind = import_object(estimator)
    accepted = inspect.signature(kind).parameters
    settings = getattr(kind, "experiment_settings", None) or ("device",)
    fine_tunes = getattr(kind, "is_fine_tuned", False) and "model" in accepted
    return Abilities(
        trains_by_epochs=hasattr(kind, "iter_epochs"),
        settings=tuple(name for name in settings if name in accepted),
        relative_cost=getattr(kind, "relative_cost", Abilities().relative_cost),
        takes_missing_labels=getattr(kind, "supports_missing_labels", False) is True,
        is_classifier=isinstance(kind, type) and issubclass(kind, ClassifierMixin),
        takes_text=getattr(kind, "takes_text", False),
        takes_sparse_labels=getattr(kind, "takes_sparse_labels", False) is True,
        pretrained_model=accepted["model"].default if fine_tunes else "",
        takes_images=getattr(kind, "takes_images", False),
    )


def abilities_of_method(method: Method) -> Abilities:
    return abilities_of(method.estimator) if isinstance(method, TrainedMethod) else _ABILITIES_OF_UNTRAINED


def resolve_method(config: Config, name: str) -> Method:
    """Return the method as `fit` takes it. Only settings that affect it are included."""
    definition = full_definition(config, name)
    kind = kind_of(definition)
    options = {key: definition[key] for key in _OPTIONS if key in definition}
    options |= TASKS[config["task"]].search_options(definition)
    options["validation_rows"] = config["validation_rows"]
    if kind is ImportedMethod:
        return ImportedMethod(
            path=definition["scores"], threshold=definition.get("threshold"), options=options
        )
    options |= _objective_option(config, definition)
    if kind is BlendMethod:
        return BlendMethod(members=members_of(definition), options=options)
    return _resolve_trained(config, definition, options)


def _objective_option(config: Config, definition: dict[str, Any]) -> dict[str, Any]:
    """The usual objective is left out of a key. A metric of the user's goes in with a hash of its source."""
    tune_for: Any = definition.get("tune_for", config.get("tune_for", USUAL_OBJECTIVE))
    if tune_for == USUAL_OBJECTIVE:
        return {}
    own = own_metrics(config, [tune_for]).get(tune_for)
    if not own:
        return {"tune_for": tune_for}
    return {"tune_for": {tune_for: {key: own[key] for key in own if key != "title"}}}


def _resolve_trained(config: Config, definition: dict[str, Any], options: dict[str, Any]) -> TrainedMethod:
    estimator = definition.get("estimator", "")
    abilities = abilities_of(estimator)
    if abilities.is_classifier:
        _check_takes_classifiers(config, estimator)
    is_ours = estimator.startswith("ncem_bench.")
    written = definition.get("search", {})
    grids = [_without_fixed(grid, definition["params"], is_ours) for grid in grids_of(written)]
    searched = {key for grid in grids for key in grid}
    params = {}
    for key in abilities.settings:
        # Another's class keeps its own default unless the experiment asks for more than ours.
        keeps_own_default = not is_ours and config[key] == _DEFAULT_SETTINGS.get(key)
        if key not in searched and not keeps_own_default:
            params[key] = config[key]
    params |= definition["params"]
    n_candidates = sum(math.prod(map(len, grid.values())) for grid in grids)
    if n_candidates > config.get("max_candidates", math.inf):
        options["max_candidates"] = config["max_candidates"]
    if abilities.trains_by_epochs:
        options |= config["halving"] | definition.get("halving", {})
    # The key of a fit then covers the weights that it starts from.
    if abilities.pretrained_model:
        for grid in grids:
            if "model" in grid:
                grid["model"] = list(map(pinned, grid["model"]))
            else:
                params["model"] = pinned(params.get("model", abilities.pretrained_model))
    return TrainedMethod(
        estimator=estimator,
        # A key ignores the order in which a mapping was written, so the estimator must not see that order.
        params=sorted_keys(params),
        search=sorted_keys(grids if isinstance(written, list) else grids[0]),
        options=options,
        repeat_layers=definition.get("repeat_layers"),
        known_labels=definition.get("known_labels"),
        assume_negative=definition.get("assume_negative"),
    )


def _without_fixed(grid: Grid, fixed: dict[str, Any], is_ours: bool) -> Grid:
    """A hyper-parameter that is fixed is not searched."""
    kept = {key: values for key, values in grid.items() if key not in fixed}
    if is_ours:
        return kept
    # scikit-learn keeps a__b inside `a`, so it is lost when a candidate replaces `a`, unless the candidate has it too.
    searched_parts = tuple(f"{key}__" for key in kept)
    return kept | {key: [value] for key, value in fixed.items() if key.startswith(searched_parts)}


def _check_takes_classifiers(config: Config, estimator: str) -> None:
    if "labels" not in TASKS[config["task"]].offers:
        raise InputError(f"'{estimator}' is a classifier, but the data have targets. Name a regressor.")


def own_metrics(config: Config, names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """The definitions of those of these metrics that are the user's, each with a hash of its source."""
    definitions = config.get("metric_definitions", {})
    return {name: _with_source(name, definitions[name]) for name in names if definitions.get(name)}


def _with_source(name: str, definition: dict[str, Any]) -> dict[str, Any]:
    function = definition["function"]
    try:
        if not callable(import_object(function)):
            raise InputError(f"'{function}' is not a function.")
    except InputError as error:
        raise ConfigError(f"metric '{name}': {error}", "metric_definitions", name) from error
    source = own_source([function]).hash()
    if files := hash_named_files(definition.get("files", [])):
        source = key_of([source, *files.values()])
    return definition | {"source": source}


def check_method(config: Config, name: str) -> None:
    """Import and construct a method with each searched value, so that a slip shows before any job starts."""
    from sklearn.base import clone, is_classifier

    with naming_method(name):
        method = resolve_method(config, name)
        if not isinstance(method, TrainedMethod):
            return
        estimator, grids = build_search(method, _stand_in_for_inherited(config, name) | method.params)
        if hasattr(estimator, "__sklearn_tags__") and is_classifier(estimator):
            _check_takes_classifiers(config, method.estimator)
        # Some instances have these only once they are fitted, so the class is asked too.
        ways = ("predict_proba", "decision_function", "predict")
        if not any(hasattr(estimator, way) or hasattr(type(estimator), way) for way in ways):
            raise InputError(f"'{method.estimator}' has no predict_proba, decision_function or predict.")
        for settings in _each_value_once(grids):
            candidate = clone(clone(estimator).set_params(**clone(settings, safe=False)))
            if hasattr(candidate, "check_settings"):
                candidate.check_settings()


def _stand_in_for_inherited(config: Config, name: str) -> dict[str, Any]:
    """A variant starts from what its base method chose. Until that is known, the first candidate will do."""
    base_name = config["method_definitions"][name].get("settings_from")
    base = resolve_method(config, base_name) if base_name else None
    return next(_each_value_once(base.grids)) if isinstance(base, TrainedMethod) else {}


def _each_value_once(grids: list[Grid]) -> Iterator[dict[str, Any]]:
    """Each grid's first candidate, and those that differ from it in one value. All of them could be very many."""
    for grid in grids:
        first = {name: values[0] for name, values in grid.items()}
        yield first
        for name, values in grid.items():
            yield from (first | {name: value} for value in values[1:])


@contextmanager
def naming_method(name: str) -> Iterator[None]:
    """Report a slip in a method's definition or module as one line."""
    try:
        yield
    except (ValueError, TypeError, RuntimeError, AttributeError, SyntaxError) as error:
        problem = " ".join(str(error).split())
        raise ConfigError(f"method '{name}': {problem}", "method_definitions", name) from error
