"""Multi-label classification experiments, starting with Neural Conditional Energy Models."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ncem_bench.experiment.api import load_dataset, load_predictions, load_results, run_experiment
    from ncem_bench.experiment.suspects.table import find_suspects
    from ncem_bench.model_selection.search import ValidationSearch
    from ncem_bench.model_selection.threshold import TunedThreshold
    from ncem_bench.models.baselines.br_logistic import BRLogistic
    from ncem_bench.models.baselines.c_gmvae import CGMVAE
    from ncem_bench.models.baselines.ecc import ECC
    from ncem_bench.models.baselines.forest import Forest
    from ncem_bench.models.baselines.kernel_ridge import KernelRidge
    from ncem_bench.models.baselines.lead import LEAD
    from ncem_bench.models.baselines.lift import LIFT
    from ncem_bench.models.baselines.loss_mlp import LossMLP
    from ncem_bench.models.baselines.ml_knn import MLkNN
    from ncem_bench.models.baselines.mlp import MLP
    from ncem_bench.models.baselines.pml_ni import PMLNI
    from ncem_bench.models.baselines.rakel import RAkEL
    from ncem_bench.models.exact.estimator import ExactNCEM
    from ncem_bench.models.many_labels.omikuji import Omikuji
    from ncem_bench.models.many_labels.shortlist import Shortlist
    from ncem_bench.models.mixture_head import MixtureHead
    from ncem_bench.models.ncem.dbm import DBM
    from ncem_bench.models.ncem.estimators import CRBM, NCEM
    from ncem_bench.models.ncem.nnet import NNet
    from ncem_bench.models.regression.bagged import RegressorChains, SingleTarget, StackedSingleTarget
    from ncem_bench.models.regression.exact import ExactNCEMRegressor
    from ncem_bench.models.regression.ncem import NCEMRegressor
    from ncem_bench.models.regression.plain import MultiTargetExtraTrees, MultiTargetRidge
    from ncem_bench.models.torch_classifier import TorchClassifier
    from ncem_bench.models.transformer.estimator import TransformerClassifier
    from ncem_bench.models.vision.estimator import VisionClassifier
    from ncem_bench.saving.model_file import load_model, save_model

__version__ = "0.4.0"

__all__ = [
    "CGMVAE",
    "CRBM",
    "DBM",
    "ECC",
    "LEAD",
    "LIFT",
    "MLP",
    "NCEM",
    "PMLNI",
    "BRLogistic",
    "ExactNCEM",
    "ExactNCEMRegressor",
    "Forest",
    "KernelRidge",
    "LossMLP",
    "MLkNN",
    "MixtureHead",
    "MultiTargetExtraTrees",
    "MultiTargetRidge",
    "NCEMRegressor",
    "NNet",
    "Omikuji",
    "RAkEL",
    "RegressorChains",
    "Shortlist",
    "SingleTarget",
    "StackedSingleTarget",
    "TorchClassifier",
    "TransformerClassifier",
    "TunedThreshold",
    "ValidationSearch",
    "VisionClassifier",
    "find_suspects",
    "load_dataset",
    "load_model",
    "load_predictions",
    "load_results",
    "run_experiment",
    "save_model",
]

# Imported on first use: torch alone costs seconds, and most workflow jobs never need it.
_HOMES = {
    "find_suspects": "experiment.suspects.table",
    "load_model": "saving.model_file",
    "save_model": "saving.model_file",
    "ExactNCEM": "models.exact.estimator",
    "MixtureHead": "models.mixture_head",
    "MLP": "models.baselines.mlp",
    "KernelRidge": "models.baselines.kernel_ridge",
    "CRBM": "models.ncem.estimators",
    "ECC": "models.baselines.ecc",
    "LEAD": "models.baselines.lead",
    "MLkNN": "models.baselines.ml_knn",
    "RAkEL": "models.baselines.rakel",
    "Forest": "models.baselines.forest",
    "LossMLP": "models.baselines.loss_mlp",
    "PMLNI": "models.baselines.pml_ni",
    "CGMVAE": "models.baselines.c_gmvae",
    "DBM": "models.ncem.dbm",
    "LIFT": "models.baselines.lift",
    "NCEM": "models.ncem.estimators",
    "NNet": "models.ncem.nnet",
    "BRLogistic": "models.baselines.br_logistic",
    "Shortlist": "models.many_labels.shortlist",
    "Omikuji": "models.many_labels.omikuji",
    "ExactNCEMRegressor": "models.regression.exact",
    "NCEMRegressor": "models.regression.ncem",
    "SingleTarget": "models.regression.bagged",
    "StackedSingleTarget": "models.regression.bagged",
    "RegressorChains": "models.regression.bagged",
    "MultiTargetExtraTrees": "models.regression.plain",
    "MultiTargetRidge": "models.regression.plain",
    "TorchClassifier": "models.torch_classifier",
    "TransformerClassifier": "models.transformer.estimator",
    "VisionClassifier": "models.vision.estimator",
    "TunedThreshold": "model_selection.threshold",
    "ValidationSearch": "model_selection.search",
    **dict.fromkeys(("load_dataset", "load_predictions", "load_results", "run_experiment"), "experiment.api"),
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *__all__])
