"""ML-kNN (Zhang and Zhou, Pattern Recognition 2007), as Mulan has it."""

from typing import Any, ClassVar, Self

import numpy as np
import scipy.sparse as sp

from ncem_bench.models import base
from ncem_bench.models.base import Matrix, MultiLabelClassifier, Rule, row_blocks, with_both_classes
from ncem_bench.models.inputs import is_mostly_zero

_CELLS_AT_ONCE = 1 << 22
# Below this share of non-zero values, a sparse product is the faster.
_SPARSE_BELOW = 0.02


class MLkNN(MultiLabelClassifier):
    """For each label, Bayes' rule on how many of a row's neighbours have it.

    Distances are Euclidean, with each feature scaled by its range in training. A tie at the last neighbour goes
    to the earlier training row. A category that was one-hot encoded counts twice as much as in Mulan.

    Parameters
    ----------
    n_neighbors : int
    smoothing : float
        Added to every count.
    scaling : "range" or "none"
    random_state : unused
        The method is deterministic.

    Attributes
    ----------
    posteriors_ : array of shape (n_neighbors + 1, labels)
        A label's probability, given how many neighbours have it.
    """

    relative_cost = 0.2
    _rules: ClassVar[dict[str, Rule]] = {
        "n_neighbors": base.COUNT,
        "smoothing": base.POSITIVE,
        "scaling": base.one_of("range", "none"),
    }

    def __init__(
        self,
        n_neighbors: int = 10,
        smoothing: float = 1.0,
        *,
        scaling: str = "range",
        random_state: Any = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.smoothing = smoothing
        self.scaling = scaling
        self.random_state = random_state

    def _fit(self, X: Matrix, Y: np.ndarray) -> Self:
        rows = sp.csr_matrix(X, dtype=np.float64)
        lowest, highest = (extreme.toarray().ravel() for extreme in (rows.min(axis=0), rows.max(axis=0)))
        # Distances do not depend on the origin, but their precision does.
        self.origin_ = None if is_mostly_zero(X) else lowest
        self.scale_ = np.divide(1, highest - lowest, out=np.zeros_like(lowest), where=highest > lowest)
        self.scale_ = self.scale_ if self.scaling == "range" else np.ones_like(lowest)
        self.rows_, self.labels_ = self._scaled(X), sp.csr_matrix(Y)
        k, s = min(self.n_neighbors, len(Y) - 1), self.smoothing
        counts = self._count_neighbours(self.rows_, k, own_rows=True)
        joint = []
        for value in (0, 1):
            cells = np.equal(Y, value)
            places = (counts * self.n_labels_ + np.arange(self.n_labels_))[cells]
            tallies, total = (
                np.bincount(places, minlength=(k + 1) * self.n_labels_).reshape(k + 1, -1),
                cells.sum(0),
            )
            joint.append((s + total) / (2 * s + len(Y)) * (s + tallies) / (s * (k + 1) + total))
        self.posteriors_ = joint[1] / (joint[0] + joint[1])
        return self

    @with_both_classes
    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each label's posterior probability, as rows x labels."""
        counts = self._count_neighbours(self._scaled(self._check_features(X)), len(self.posteriors_) - 1)
        return np.take_along_axis(self.posteriors_, counts, axis=0)

    def _scaled(self, X: Matrix) -> sp.csr_matrix:
        X = X if self.origin_ is None else np.asarray(X - self.origin_)
        return sp.csr_matrix(sp.csr_matrix(X, dtype=np.float64) @ sp.diags(self.scale_)).sorted_indices()

    def _count_neighbours(self, X: sp.csr_matrix, k: int, own_rows: bool = False) -> np.ndarray:
        """How many of each row's k neighbours have each label. A training row is not its own neighbour."""
        counts = np.zeros((X.shape[0], self.n_labels_), np.intp)
        dense = self.rows_.nnz > _SPARSE_BELOW * np.prod(self.rows_.shape)
        others = self.rows_.T.toarray() if dense else self.rows_.T.tocsr()
        squares = np.asarray(self.rows_.power(2).sum(axis=1)).ravel()
        for rows in row_blocks(X.shape[0], _CELLS_AT_ONCE // len(squares)) if k else []:
            products = X[rows].toarray() @ others if dense else (X[rows] @ others).toarray()
            # Rounding keeps the order of a sum from deciding between rows that are equally far.
            distances = (squares - 2 * products).round(10)
            if own_rows:
                distances[np.arange(len(rows)), rows] = np.inf
            last = np.partition(distances, k - 1, axis=1)[:, [k - 1]]
            nearer, tied = distances < last, distances == last
            nearer |= tied & (tied.cumsum(1, dtype=np.int32) <= k - nearer.sum(1, keepdims=True))
            counts[rows] = (sp.csr_matrix(nearer) @ self.labels_).toarray()
        return counts
