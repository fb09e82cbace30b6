"""Lay one config over another."""

import copy
import inspect
import math
import re
from typing import Any

from ncem_bench.errors import ConfigError
from ncem_bench.experiment.config.checks import Config
from ncem_bench.experiment.config.estimators import as_json_mapping
from ncem_bench.importing import import_object

SOURCE_KEYS = ("path", "url", "generator", "estimator", "settings_from", "scores", "blend")
# In these lists, "..." stands for the inherited entries.
_EXTENSIBLE_LISTS = ("datasets", "development_datasets", "methods", "metrics", "reuse")
# Under these keys a string such as "1" is a name.
_TEXT_KEYS = {
    *("name", "extends", "datasets", "development_datasets", "methods", "mirror", "reuse", "side_claims"),
    *("title", "family", "credit", "settings_from", "control", "scores", "blend", "files"),
    *("path", "test_path", "validation_path", "sha256", "ignore", "missing", "column", "separator", "matrix"),
    *("features", "text", "columns", "embedding", "prefix", "labels", "label_names", "sheet", "types"),
    *("id_column", "group_column", "fold_column", "time_column", "training_labels", "targets"),
}
# And so is all that these hold, whatever its keys are.
_TEXT_MAPPINGS = ("types", "label_values")
# Leaving these out of a definition with its own source is never ambiguous.
_ABOUT_THE_SOURCE = {
    "title",
    "revision",
    "credit",
    "family",
    "description",
    "fallback",
    "sha256",
    "duplicates",
    "row_order",
    "halving",
}
_DEPTH_OF_VALUES = {"method_definitions": 4, "ablations": 4, "sweeps": 3}
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def laid_over(inherited: Config, overlay: Config, built_in: Config) -> Config:
    """A definition that gives its own source replaces the inherited one of that name. All else is merged."""
    base = dict(inherited)
    for key in ("dataset_definitions", "method_definitions"):
        base[key] = dict(inherited[key])
        for name, given in overlay[key].items() if isinstance(overlay.get(key), dict) else ():
            if isinstance(given, dict) and any(map(given.get, SOURCE_KEYS)):
                replaced = base[key].pop(name, None)
                # A method that is built in for regression alone says nothing of a classifier that shares its name.
                if replaced and name in built_in[key] and "task" not in replaced:
                    _refuse_if_ambiguous(key, name, replaced, given)
                # Its nulls were written to remove what it no longer inherits.
                base[key][name] = _removed_by(given, replaced or {})
    config = merge(base, overlay)
    for key in (key for key in _EXTENSIBLE_LISTS if isinstance(config.get(key), list)):
        names = config[key]
        others = [name for name in inherited.get(key, []) if name not in names]
        config[key] = [each for name in names for each in (others if name == "..." else [name])]
    return config


def _removed_by(given: Config, replaced: Config) -> Config:
    params = given.get("params") if isinstance(given.get("params"), dict) else {}
    removed = {name: None for name in replaced.get("params", {}) if (params or {}).get(name, 0) is None}
    return {"params": removed} if removed else {}


def _refuse_if_ambiguous(section: str, name: str, built_in: Config, given: Config) -> None:
    """It is ambiguous if it would also run, and score differently, with the rest of the built-in definition."""
    merged = merge(built_in, given)
    if len(merged.keys() & set(SOURCE_KEYS) - {"settings_from"}) > 1:
        return
    arguments = [
        f"{key}.{argument}"
        for key in ("params", "search")
        for argument in merged.get(key, {})
        if argument not in (given.get(key) or {})
    ]
    if arguments and isinstance(given.get("estimator"), str):
        accepted = inspect.signature(import_object(given["estimator"])).parameters
        if any(each.partition(".")[2].partition("__")[0] not in accepted for each in arguments):
            return
    others = merged.keys() - given.keys() - _ABOUT_THE_SOURCE - {"params", "search"}
    if unsaid := sorted({*arguments, *others}):
        raise ConfigError(
            f"'{name}' gives its own source, so it takes nothing from the built-in '{name}', which has "
            f"{', '.join(unsaid)}. Give those a value or null, or choose another name.",
            section,
            name,
        )


def merge(base: Config, overlay: Config, in_params: bool = False) -> Config:
    """Mappings merge, anything else replaces, and null removes.

    Under `params`, a null with nothing to remove is the value None, and `{literal: null}` always is.
    """
    merged = copy.deepcopy(base)
    for key, value in overlay.items():
        if value is None and (key in merged or not in_params):
            merged.pop(key, None)
        elif in_params and isinstance(value, dict) and set(value) == {"literal"}:
            merged[key] = copy.deepcopy(value["literal"])
        elif isinstance(value, dict):
            inherited = merged[key] if isinstance(merged.get(key), dict) else {}
            merged[key] = merge(inherited, value, in_params or key in ("params", "ablations"))
        else:
            merged[key] = copy.deepcopy(value)
    return merged


def typed(value: Any, key: str = "") -> Any:
    """Undo YAML's reading of 1e-3 as text, and `--config`'s reading of all nested values as text."""
    if isinstance(value, dict):
        # The condition `missing` has numbers, unlike a data set's key of that name.
        return {
            str(name): item if name in _TEXT_MAPPINGS else typed(item, "" if key == "conditions" else name)
            for name, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [typed(item, key) for item in value]
    if key in ("name", "datasets", "methods", "side_claims", "control", "blend") and type(value) is int:
        return str(value)
    if not isinstance(value, str) or key in _TEXT_KEYS:
        return value
    if _NUMBER.fullmatch(value):
        return int(value) if value.lstrip("+-").isdigit() else float(value)
    return {"true": True, "false": False, "null": None}.get(value.lower(), value)


def with_typed_keys(value: Any, path: tuple[Any, ...] = ()) -> Any:
    """JSON has only text as keys, so write a hyper-parameter such as {0: 1, 1: 20} as a list of pairs."""
    if isinstance(value, list | tuple):
        return [with_typed_keys(item, path) for item in value]
    if not isinstance(value, dict):
        return value
    items = {key: with_typed_keys(item, (*path, key)) for key, item in value.items()}
    is_hyper_parameter = bool(path) and len(path) >= _DEPTH_OF_VALUES.get(path[0], math.inf)
    return as_json_mapping(items) if is_hyper_parameter else items
