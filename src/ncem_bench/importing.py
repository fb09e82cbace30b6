"""Find what a config names by its import path."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from ncem_bench.errors import InputError, suggest


def search_working_folder() -> None:
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))


def import_object(path: str) -> Any:
    """Import `package.module.name`. The working directory is searched last."""
    module_name, _, name = path.rpartition(".")
    search_working_folder()
    try:
        module = import_module(module_name)
    except ModuleNotFoundError as error:
        raise InputError(
            f"cannot import '{path}': {error}. Install its package, or put your file in the working directory."
        ) from error
    except Exception as error:
        raise InputError(f"importing '{module_name}' failed with {type(error).__name__}: {error}") from error
    if not hasattr(module, name):
        alike = [
            other for other in dir(module) if other[0] != "_" and other[0].isupper() == name[:1].isupper()
        ]
        raise InputError(f"'{module_name}' has no '{name}'. {suggest(name, alike)}")
    return getattr(module, name)
