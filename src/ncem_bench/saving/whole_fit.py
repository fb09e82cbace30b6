"""Train any method of a config once, outside the folds of an experiment, and keep the model."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ncem_bench.data.dataset import Dataset
from ncem_bench.errors import InputError
from ncem_bench.experiment.config import Config
from ncem_bench.experiment.estimators import describe_value
from ncem_bench.experiment.fold import build_pipeline, training_features
from ncem_bench.experiment.fold_rows import FoldRows
from ncem_bench.experiment.methods import check_method, resolve_method
from ncem_bench.experiment.store import without_epoch
from ncem_bench.model_selection.blending import Blend
from ncem_bench.model_selection.merit import merit_of


@dataclass
class BlendedPipelines:
    members: list[Any]
    blend: Blend

    def decision_function(self, X: Any) -> np.ndarray:
        return self.blend.combine([member.decision_function(X) for member in self.members])

    predict_proba = decision_function


class WholeFit(NamedTuple):
    pipeline: Any
    chosen: dict[str, Any]
    validation_rows: np.ndarray
    validation_scores: np.ndarray


def check_trainable(config: Config, name: str) -> None:
    definition = config["method_definitions"][name]
    if "scores" in definition:
        raise InputError(
            f"'{name}' is another tool's scores, so it cannot be trained here. Name another --method."
        )
    for member in definition.get("blend", []):
        check_trainable(config, member)
    if "blend" not in definition:
        check_method(config, name)


def fit_whole(
    config: Config, name: str, preprocessing: dict[str, Any], data: Dataset, rows: FoldRows, seed: int
) -> WholeFit:
    """Follow the experiment's protocol on `rows.train`. `seed` is that of the search."""
    method = resolve_method(config, name)
    if "blend" in method:
        fits = [fit_whole(config, member, preprocessing, data, rows, seed) for member in method["blend"]]
        held = fits[0].validation_rows
        blend, unseen = Blend.fit(
            data.Y[held],
            [fit.validation_scores for fit in fits],
            [hasattr(fit.pipeline, "predict_proba") for fit in fits],
            merit_of(method["options"].get("tune_for", "average_precision"), data.Y[rows.trained]),
            seed,
            None if data.groups is None else data.groups[held],
        )
        weights = dict(zip(method["blend"], blend.weights.round(3).tolist(), strict=True))
        return WholeFit(BlendedPipelines([fit.pipeline for fit in fits], blend), weights, held, unseen)
    base = config["method_definitions"][name].get("settings_from")
    inherited = base and without_epoch(fit_whole(config, base, preprocessing, data, rows, seed).chosen)
    pipeline = build_pipeline(method, preprocessing, seed, inherited)
    features = training_features(pipeline, data.inputs, rows)
    model = pipeline["classify"].set_params(decide_for=config["decide_for"])
    search = model.fit(features, data.Y[rows.train], groups=rows.groups, validation=rows.validation).search_
    order = np.argsort(search.validation_rows_)
    held = rows.train[search.validation_rows_[order]]
    return WholeFit(pipeline, describe_value(search.best_params_), held, search.validation_scores_[order])
