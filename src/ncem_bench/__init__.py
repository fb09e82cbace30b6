"""Multi-label classification experiments, starting with Neural Conditional Energy Models."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ncem_bench.data.load import load_dataset
    from ncem_bench.experiment.search import ValidationSearch
    from ncem_bench.experiment.threshold import TunedThreshold
    from ncem_bench.models.br_logistic import BRLogistic
    from ncem_bench.models.ecc import ECC
    from ncem_bench.models.energy import CRBM, NCEM
    from ncem_bench.models.exact import ExactNCEM
    from ncem_bench.models.kernel_ridge import KernelRidge
    from ncem_bench.models.lead import LEAD
    from ncem_bench.models.lift import LIFT
    from ncem_bench.models.mlp import MLP
    from ncem_bench.models.nnet import NNet
    from ncem_bench.saving.model_file import load_model, save_model

__version__ = "0.1.0"

__all__ = [
    "CRBM",
    "ECC",
    "LEAD",
    "LIFT",
    "MLP",
    "NCEM",
    "BRLogistic",
    "ExactNCEM",
    "KernelRidge",
    "NNet",
    "TunedThreshold",
    "ValidationSearch",
    "load_dataset",
    "load_model",
    "save_model",
]

# Imported on first use: torch alone costs seconds, and most workflow jobs never need it.
_HOMES = {
    "load_model": "saving.model_file",
    "save_model": "saving.model_file",
    "ExactNCEM": "models.exact",
    "MLP": "models.mlp",
    "KernelRidge": "models.kernel_ridge",
    "CRBM": "models.energy",
    "ECC": "models.ecc",
    "LEAD": "models.lead",
    "LIFT": "models.lift",
    "NCEM": "models.energy",
    "NNet": "models.nnet",
    "BRLogistic": "models.br_logistic",
    "TunedThreshold": "experiment.threshold",
    "ValidationSearch": "experiment.search",
    "load_dataset": "data.load",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *__all__])
