"""Multi-label classification experiments, starting with Neural Conditional Energy Models."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ncem_bench.data.load import load_dataset

__version__ = "0.1.0"

__all__ = ["load_dataset"]

# Imported on first use: torch alone costs seconds, and most workflow jobs never need it.
_HOMES = {
    "load_dataset": "data.load",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *__all__])
