"""A fitted method together with what it takes to read new rows the way its training rows were read."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.pipeline import Pipeline

from ncem_bench.data.dataset import Dataset
from ncem_bench.experiment.fold import build_pipeline, takes_known_labels
from ncem_bench.experiment.seeds import derive_seed


@dataclass
class TableModel:
    """What `ncem train` saves. Its methods take X as `load_dataset` gives it, before preprocessing."""

    method: str
    pipeline: Pipeline
    columns: list[dict[str, Any]]
    feature_names: list[str]
    label_names: list[str]
    labels: Any  # the `labels` argument that the training file was read with

    @classmethod
    def train(
        cls,
        name: str,
        method: dict[str, Any],
        preprocessing: dict[str, Any],
        data: Dataset,
        labels: Any,
        seed: int,
    ) -> Self:
        pipeline = build_pipeline(method, preprocessing, derive_seed(seed, "train")).fit(data.X, data.Y)
        return cls(name, pipeline, data.columns, data.feature_names, data.label_names, labels)

    @property
    def threshold(self) -> float:
        return self.pipeline["classify"].threshold_

    @property
    def estimator(self) -> Any:
        """The model itself, which takes the output of `preprocess`."""
        return self.pipeline["classify"].search_.best_estimator_

    @property
    def takes_known_labels(self) -> bool:
        return takes_known_labels(self.estimator)

    def preprocess(self, X: Any) -> Any:
        return self.pipeline["preprocess"].transform(X)

    def decision_function(self, X: Any, known: Any = None) -> np.ndarray:
        """Scores as rows x labels: probabilities, for every method that has them."""
        return self.pipeline.decision_function(X) if known is None else self.predict_proba(X, known)

    def predict_proba(self, X: Any, known: Any = None) -> np.ndarray:
        if known is None:
            return self.pipeline.predict_proba(X)
        if not self.takes_known_labels:
            raise ValueError(
                f"{self.method} cannot use known labels. Train ncem-exact, ncem or crbm for that."
            )
        return self.estimator.predict_proba(self.preprocess(X), known=known)

    def predict(self, X: Any, known: Any = None) -> np.ndarray:
        return self.decide(self.decision_function(X, known), known)

    def decide(self, scores: np.ndarray, known: Any = None) -> np.ndarray:
        """Cut scores at the threshold. Known labels keep their value."""
        decided = scores >= self.threshold
        if known is not None:
            decided = np.where(np.isnan(np.asarray(known, float)), decided, known)
        return decided.astype(np.int64)
