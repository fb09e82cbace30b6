"""Turn a method's definition into an estimator."""

import inspect
from typing import Any

from ncem_bench.errors import InputError, suggest
from ncem_bench.importing import import_object
from ncem_bench.own_code import describe_error


def is_definition(value: Any) -> bool:
    """Whether a parameter's value describes a nested estimator."""
    return (
        isinstance(value, dict)
        and isinstance(value.get("estimator"), str)
        and set(value) <= {"estimator", "params"}
    )


def build_value(value: Any) -> Any:
    """Build every nested estimator in a parameter's value."""
    if is_definition(value):
        return build_estimator(value["estimator"], value.get("params", {}))
    if isinstance(value, dict) and "__object__" in value:
        return import_object(value["__object__"])
    if isinstance(value, dict) and set(value) == {"literal"}:
        return value["literal"]
    if isinstance(value, dict) and "__items__" in value:
        return {key: build_value(item) for key, item in value["__items__"]}
    if isinstance(value, dict):
        return {key: build_value(item) for key, item in value.items()}
    if isinstance(value, list):
        items = [build_value(item) for item in value]
        # [name, estimator] is a step of a Pipeline, which expects a tuple.
        return (
            tuple(items)
            if len(value) == 2 and isinstance(value[0], str) and is_definition(value[1])
            else items
        )
    return value


def build_estimator(path: str, params: dict[str, Any]) -> Any:
    """Construct the class at `path`. A name such as `estimator__C` reaches into a nested estimator."""
    kind = import_object(path)
    lacking = [name for name in ("fit", "get_params", "set_params") if not hasattr(kind, name)]
    if lacking and hasattr(kind, "forward"):
        raise InputError(
            f"'{path}' is a torch module. Give "
            f"`estimator: ncem_bench.TorchClassifier` and `params: {{module: {path}}}`."
        )
    if lacking:
        raise InputError(
            f"'{path}' has no {lacking[0]} method. Subclass sklearn.base.BaseEstimator, and define fit."
        )
    accepted = inspect.signature(kind).parameters
    own = {name: build_value(value) for name, value in params.items() if "__" not in name}
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values()):
        check_names(path, own, accepted)
    try:
        estimator = kind(**own)
    except (TypeError, ValueError) as error:
        raise InputError(f"cannot construct '{path}': {describe_error(error)}") from error
    nested = {name: build_value(value) for name, value in params.items() if "__" in name}
    if nested:
        check_names(path, nested, estimator.get_params(deep=True))
        estimator.set_params(**nested)
    return estimator


def check_names(path: str, names: Any, valid: Any) -> None:
    for name in names:
        if name not in valid:
            raise InputError(f"'{path}' has no parameter '{name}'. {suggest(name, valid)}")


def as_json_mapping(mapping: dict[Any, Any]) -> dict[str, Any]:
    if all(isinstance(key, str) for key in mapping):
        return mapping
    return {"__items__": [[describe_value(key), item] for key, item in mapping.items()]}


def describe_value(value: Any) -> Any:
    """The JSON form of a parameter's value: the inverse of `build_value`, as far as there is one."""
    if hasattr(value, "get_params") and not isinstance(value, type):
        kind = type(value)
        return {
            "estimator": f"{kind.__module__}.{kind.__qualname__}",
            "params": describe_value(value.get_params(deep=False)),
        }
    if isinstance(value, dict):
        return as_json_mapping({key: describe_value(item) for key, item in value.items()})
    if isinstance(value, list | tuple):
        return [describe_value(item) for item in value]
    if hasattr(value, "tolist"):
        return describe_value(value.tolist())
    if isinstance(value, float) and value - value != 0:
        return str(value)  # JSON has no NaN or infinity
    if value is None or isinstance(value, str | int | float):
        return value
    return getattr(value, "__qualname__", type(value).__qualname__)
