"""How validation rows are judged when their labels are imperfect."""

from typing import Any

import numpy as np


def supervision_of(estimator: Any) -> str:
    """What an estimator takes its training labels to mean."""
    return getattr(estimator, "supervision", None) or "complete"


def as_validation_labels(observed: np.ndarray, supervision: str) -> np.ndarray:
    """Positives alone would make "every label" the best prediction, so the other cells count as 0."""
    return np.nan_to_num(observed) if supervision == "positives_only" else observed


def posterior_of(model: Any, probabilities: np.ndarray, observed: np.ndarray) -> np.ndarray | None:
    """The chance that each label of held-out rows is true, if the model has learnt how the labels were damaged.

    A blend calibrates its members against these.
    """
    if supervision_of(model) == "complete" or not hasattr(model, "posterior_labels"):
        return None
    return np.asarray(model.posterior_labels(probabilities, observed), np.float64)
