"""A Pipeline step for estimators that are far faster on sparse input but do not say that they accept it."""

from typing import Any, Self

import scipy.sparse as sp
from sklearn.base import BaseEstimator, TransformerMixin

from ncem_bench.models.inputs import is_mostly_zero


class Sparsify(TransformerMixin, BaseEstimator):
    """Store mostly zero features as a sparse matrix. No value changes."""

    def fit(self, X: Any, y: Any = None, *, Y: Any = None) -> Self:
        self.sparse_ = is_mostly_zero(X)
        return self

    def transform(self, X: Any) -> Any:
        return sp.csr_matrix(X) if self.sparse_ else X
