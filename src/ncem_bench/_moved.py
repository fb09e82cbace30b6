"""The earlier homes of classes that have moved, which configs, `params` columns and pickles still name."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_MODULES = {
    "experiment.adapter": "model_selection.adapter",
    "experiment.search": "model_selection.search",
    "experiment.threshold": "model_selection.threshold",
    "models.energy": "models.ncem.estimators",
    "models.links": "models._solvers.links",
    "models.nnet": "models.ncem.nnet",
    **{
        f"models.{name}": f"models.baselines.{name}"
        for name in ("br_logistic", "ecc", "kernel_ridge", "lead", "lift", "mlp", "second_stage")
    },
}


class _Forwarder(MetaPathFinder, Loader):
    def find_spec(self, name: str, *_: Any, **__: Any) -> ModuleSpec | None:
        package, _dot, module = name.partition(".")
        return ModuleSpec(name, self) if package == "ncem_bench" and module in _MODULES else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(
            f"ncem_bench.{_MODULES[module.__name__.partition('.')[2]]}"
        )


def install() -> None:
    sys.meta_path.append(_Forwarder())
