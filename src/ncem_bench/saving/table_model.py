"""A fitted method together with what it takes to read new rows the way its training rows were read."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from ncem_bench.data.load import Paths
from ncem_bench.data.rows import NewRows, read_rows
from ncem_bench.model_selection.adapter import takes_known_labels


@dataclass
class TableModel:
    """What `ncem train` saves. Its methods take the `inputs` of a data set, which without text are its X."""

    method: str
    pipeline: Any  # a Pipeline of preprocessing and the method, or a blend of such
    columns: list[dict[str, Any]]
    feature_names: list[str]
    label_names: list[str]
    labels: Any  # the `labels` argument that the training file was read with
    # A file of format 1 has none of these.
    reading: dict[str, Any] | None = None
    decide_for: str = "micro_f1"
    thresholds: dict[str, Any] | None = None  # by the name of each metric of labels
    metrics: tuple[str, ...] = ()

    def read(self, path: Paths, labels_only: bool = False, **options: Any) -> Iterator[NewRows]:
        """Yield the rows of new files a chunk at a time. `options` are those of `load_dataset`."""
        reading = {
            key: value for key, value in (self.reading or {}).items() if key != "embedding" or not labels_only
        }
        return read_rows(path, self.columns, self.label_names, self.labels, reading, **options)

    @property
    def threshold(self) -> Any:
        """One number, or with `decide_for: macro_f1` one for each label."""
        return self.thresholds["micro_f1"] if self.thresholds else self.pipeline["classify"].threshold_

    @property
    def estimator(self) -> Any:
        """The model itself, which takes the output of `preprocess`."""
        # Formats 1 and 2 kept the search inside a TunedThreshold.
        return getattr(self.pipeline["classify"], "search_", self.pipeline["classify"]).best_estimator_

    @property
    def takes_known_labels(self) -> bool:
        return isinstance(self.pipeline, Pipeline) and takes_known_labels(self.estimator)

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
        """Apply the threshold to scores. Known labels keep their value."""
        decided = scores >= self.threshold
        if known is not None:
            decided = np.where(np.isnan(np.asarray(known, float)), decided, known)
        return decided.astype(np.int64)
