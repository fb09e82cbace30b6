"""One threshold for all labels, chosen on validation rows."""

from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils.metaestimators import available_if

from ncem_bench.experiment.search import ValidationSearch
from ncem_bench.models.base import MultiLabelClassifier


def best_threshold(Y: np.ndarray, scores: np.ndarray) -> float:
    """The cut (score >= cut is a yes) with the best micro-F1, midway between two scores. NaN in Y is skipped."""
    observed = ~np.isnan(Y)
    values, place = np.unique(scores[observed], return_inverse=True)
    if not len(values):
        raise ValueError("The validation rows have no labels, so no threshold can be chosen.")
    hits = np.bincount(place, Y[observed] == 1)[::-1].cumsum()
    if not hits[-1]:
        return float(np.nextafter(values[-1], np.inf))
    f1 = 2 * hits / (np.bincount(place)[::-1].cumsum() + hits[-1])
    lowest_yes = len(values) - 1 - int(f1.argmax())
    below, above = values[max(lowest_yes - 1, 0)], values[lowest_yes]
    # Two neighbouring floats have no number between them.
    return float(middle if (middle := (below + above) / 2) > below else above)


class TunedThreshold(MultiLabelClassifier):
    """Wrap any estimator so that `predict` cuts its scores where micro-F1 was best on validation rows.

    A `ValidationSearch` lends the validation scores that it already has.

    Attributes
    ----------
    threshold_ : float
    search_ : ValidationSearch
    """

    supports_missing_labels = True

    def __init__(self, estimator: Any, *, random_state: Any = None) -> None:
        self.estimator = estimator
        self.random_state = random_state

    def fit(self, X: Any, Y: Any) -> Self:
        X, Y = self._begin_fit(X, Y)
        search = clone(self.estimator)
        if not isinstance(search, ValidationSearch):
            search = ValidationSearch(search, choose_epoch=getattr(search, "early_stopping", False))
        if search.random_state is None:
            search.random_state = self.random_state
        self.search_ = search.fit(X, Y)
        self.threshold_ = best_threshold(Y[search.validation_rows_], search.validation_scores_)
        return self

    @available_if(lambda self: hasattr(getattr(self, "search_", self.estimator), "predict_proba"))
    def predict_proba(self, X: Any, **options: Any) -> np.ndarray:
        X = self._check_features(X)
        return self.search_.predict_proba(X, **options)

    def decision_function(self, X: Any) -> np.ndarray:
        """The scores to compare with `threshold_`."""
        X = self._check_features(X)
        return self.search_.decision_function(X)

    def predict(self, X: Any) -> np.ndarray:
        return (self.decision_function(X) >= self.threshold_).astype(np.int64)
