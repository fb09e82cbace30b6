"""One threshold for all labels, chosen on validation rows."""

from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils.metaestimators import available_if

from ncem_bench.model_selection.cuts import best_threshold
from ncem_bench.model_selection.search import ValidationSearch
from ncem_bench.models.base import Matrix, MultiLabelClassifier, with_both_classes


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

    def _fit(self, X: Matrix, Y: np.ndarray) -> Self:
        search = clone(self.estimator)
        if not isinstance(search, ValidationSearch):
            search = ValidationSearch(search, choose_epoch=getattr(search, "early_stopping", False))
        if search.random_state is None:
            search.random_state = self.random_state
        self.search_ = search.fit(X, Y)
        self.threshold_ = best_threshold(Y[search.validation_rows_], search.validation_scores_)
        return self

    @available_if(lambda self: hasattr(getattr(self, "search_", self.estimator), "predict_proba"))
    @with_both_classes
    def predict_proba(self, X: Any, **options: Any) -> np.ndarray:
        X = self._check_features(X)
        return self.search_.predict_proba(X, **options)

    def decision_function(self, X: Any) -> np.ndarray:
        """The scores to compare with `threshold_`."""
        X = self._check_features(X)
        return self._as_margins(self.search_.decision_function(X), self.threshold_)

    def predict(self, X: Any) -> np.ndarray:
        X = self._check_features(X)
        return self._as_decisions(self.search_.decision_function(X) >= self.threshold_)
