"""Turn the classes and instances in a config that was written in Python into what its YAML could say.

A class from an installed package becomes its import path. Anything of the user's own, as from a notebook, is
registered under a path that holds a hash of its code, so that redefining it gives its fits another key.
"""

import inspect
import os
import re
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from ncem_bench.files import key_of
from ncem_bench.importing import registered_objects
from ncem_bench.own_code import is_own_file, own_modules
from ncem_bench.report.provenance import IMPORTED_PARAMS

_PATH_KEYS = ("function", *IMPORTED_PARAMS)
# What a hash became when its object changed itself during a run, as one does that counts its calls in a list.
_EARLIER_HASHES: dict[str, str] = {}


def plain_config(value: Any, key: str = "", in_params: bool = False) -> Any:
    if isinstance(value, dict):
        if not isinstance(estimator := value.get("estimator", ""), str | None) and key not in (
            "params",
            "search",
        ):
            own = _definition(estimator, value.get("search") or {})
            params = own.get("params", {}) | (value.get("params") or {})
            value = value | own | ({"params": params} if params else {})
        in_params |= key in ("params", "search", "ablations", "sweeps")
        return {name: plain_config(item, name, in_params) for name, item in value.items()}
    if isinstance(value, tuple) and any(hasattr(item, "get_params") for item in value):
        return plain_config(list(value), key, in_params)  # a step of a Pipeline
    if isinstance(value, list | range) or (isinstance(value, tuple) and not in_params):
        return [plain_config(item, key, in_params) for item in value]
    if type(value).__module__ == "numpy" and hasattr(value, "tolist") and not (in_params and value.ndim):
        return value.tolist()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if key in _PATH_KEYS and callable(value):
        return _path_of(value)
    if hasattr(value, "get_params") and not isinstance(value, type):
        return plain_config({"estimator": value})
    return {"__object__": _path_of(value)} if in_params else value


def _definition(estimator: Any, searched: Any) -> dict[str, Any]:
    """An instance fixes the arguments that it was given, unless they are searched."""
    if not hasattr(estimator, "get_params") or isinstance(estimator, type):
        return {"estimator": _path_of(estimator)}
    defaults = {name: each.default for name, each in inspect.signature(type(estimator)).parameters.items()}
    params = {
        name: {"literal": None} if value is None else value
        for name, value in estimator.get_params(deep=False).items()
        if name not in searched and (name not in defaults or _describe(value) != _describe(defaults[name]))
    }
    return {"estimator": _path_of(type(estimator)), "params": params}


def _path_of(value: Any) -> str:
    if path := _installed_path(value):
        return path
    code = key_of(_describe(value))
    name = re.sub(r"\W", "", getattr(value, "__name__", type(value).__name__))
    registered_objects()[path := f"python_{_EARLIER_HASHES.get(code, code)}.{name}"] = value
    return path


@contextmanager
def ignoring_own_changes(paths: list[str]) -> Iterator[None]:
    """For the time of a run: what these objects do to themselves in it is not an edit."""
    try:
        yield
    finally:
        for path in paths:
            code = key_of(_describe(registered_objects()[path]))
            _EARLIER_HASHES[code] = path.partition(".")[0].removeprefix("python_")


def write_objects(paths: list[str], file: Path) -> None:
    """For another process. The user's code goes in as it is now, and not by the name of a file that may differ."""
    import cloudpickle

    modules = own_modules().values()
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        file.write_bytes(cloudpickle.dumps({path: registered_objects()[path] for path in paths}))
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _is_own_module(name: str | None) -> bool:
    # The file of __main__ may be that of a tool, such as a profiler, which runs the user's script.
    if name == "__main__":
        return True
    file = getattr(sys.modules.get(name or ""), "__file__", None)
    return is_own_file(file) if file else name not in sys.modules


def _installed_path(value: Any) -> str | None:
    """The shortest import path, which is the one that a package's manual gives."""
    if not hasattr(value, "__qualname__") or _is_own_module(module := getattr(value, "__module__", None)):
        return None
    names = str(module).split(".")
    homes = (".".join(names[:depth]) for depth in range(1, len(names) + 1))
    home = next(
        (home for home in homes if getattr(sys.modules.get(home), value.__name__, None) is value), None
    )
    return home and f"{home}.{value.__name__}"


def _describe(value: Any, within: tuple[int, ...] = ()) -> Any:
    """All that decides what an object does, as JSON: its code, and the values that the code refers to."""
    if value is None or isinstance(value, str | int | float):
        return repr(value)
    if isinstance(value, ModuleType):
        return value.__name__
    if id(value) in within:
        return within.index(id(value))
    inner = partial(_describe, within=(*within, id(value)))
    if isinstance(value, set | frozenset):
        return sorted(map(inner, value), key=str)
    if isinstance(value, list | tuple | dict):
        return [type(value).__name__, *map(inner, value.items() if isinstance(value, dict) else value)]
    if path := _installed_path(value):
        return path
    if (contents := _contents(value)) is not None:
        return inner(contents)
    import joblib

    try:
        return joblib.hash(value)
    except Exception:
        return secrets.token_hex()  # It cannot be compared with anything, so its fits are always made anew.


def _contents(value: Any) -> list[Any] | None:
    if isinstance(value, CodeType):
        return [value.co_code.hex(), value.co_consts, value.co_names, value.co_varnames]
    if isinstance(value, FunctionType):
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        is_own = _is_own_module(value.__globals__.get("__name__"))
        used = _used_globals(value.__globals__, _names_in(value.__code__)) if is_own else {}
        return [value.__code__, value.__defaults__, value.__kwdefaults__, cells, used]
    if isinstance(value, type):
        members = {
            name: member
            for name, member in vars(value).items()
            if isinstance(member, FunctionType) or not name.startswith(("__", "_abc_"))
        }
        return [value.__name__, value.__bases__, members]
    if isinstance(value, property):
        return [value.fget, value.fset]
    if isinstance(value, partial | cached_property):
        return [getattr(value, name, None) for name in ("func", "args", "keywords")]
    if inspect.ismethod(value):
        return [value.__func__, value.__self__]
    if hasattr(value, "__wrapped__"):
        return [type(value).__name__, value.__wrapped__]
    return (
        [type(value), vars(value)]
        if _is_own_module(type(value).__module__) and hasattr(value, "__dict__")
        else None
    )


def _names_in(code: CodeType) -> list[str]:
    nested = (name for each in code.co_consts if isinstance(each, CodeType) for name in _names_in(each))
    return sorted({*code.co_names, *nested})


def _used_globals(scope: dict[str, Any], names: list[str], within: tuple[str, ...] = ()) -> dict[str, Any]:
    """A module of the user's counts by those of its attributes that the code may use."""
    return {
        name: _used_globals(vars(value), names, (*within, value.__name__))
        if isinstance(value, ModuleType) and value.__name__ not in within and _is_own_module(value.__name__)
        else value
        for name, value in ((name, scope[name]) for name in names if name in scope)
    }
