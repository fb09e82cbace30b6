"""A forest over all labels at once, whose size and cost follow the positive labels and not the number of labels.

scikit-learn's trees keep a value for every label at every node, which comes to gigabytes for a few hundred labels.
Here each leaf keeps the few labels that its rows have.
"""

import math
from collections.abc import Iterator
from typing import Any, ClassVar, Self

import numpy as np
import scipy.sparse as sp

from ncem_bench.models import base
from ncem_bench.models._kernels.trees import TreeGrower, descend
from ncem_bench.models.base import (
    Matrix,
    MultiLabelClassifier,
    Rule,
    draw_seed,
    row_blocks,
    with_both_classes,
)

# A search counts this many trees as an epoch, so that it can drop poor candidates early.
_TREES_PER_EPOCH = 3
_CELLS_AT_ONCE = 1 << 22


class Forest(MultiLabelClassifier):
    """Extremely randomised trees (Geurts, Ernst and Wehenkel, 2006) or a random forest, over all labels at once.

    Splits reduce the labels' Gini impurity, and are drawn as scikit-learn draws them.

    Parameters
    ----------
    n_estimators : int
    kind : "extra" or "random"
        Draw each threshold at random, or find the best one on a bootstrap sample.
    relative_features : float
        A split chooses among this many times the square root of the number of features.
    min_samples_leaf : int
    random_state : int, optional
    """

    relative_cost = 1.2
    _rules: ClassVar[dict[str, Rule]] = {
        "n_estimators": base.COUNT,
        "kind": base.one_of("extra", "random"),
        "relative_features": base.POSITIVE,
        "min_samples_leaf": base.COUNT,
    }
    # More trees never overfit, so there is no epoch to choose.
    stop_epoch = property(lambda self: self.max_epochs)

    def __init__(
        self,
        n_estimators: int = 300,
        *,
        kind: str = "extra",
        relative_features: float = 1.0,
        min_samples_leaf: int = 1,
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.kind = kind
        self.relative_features = relative_features
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state

    @property
    def max_epochs(self) -> int:
        return math.ceil(self.n_estimators / _TREES_PER_EPOCH)

    def _fit(self, X: Matrix, Y: np.ndarray) -> Self:
        for _ in self._grow(X, Y):
            pass
        return self

    def iter_epochs(self, X: Any, Y: Any, cache: Any = None) -> Iterator[int]:
        return self._grow(*self._begin_fit(X, Y))

    def trial_scores(self, X: Any) -> np.ndarray:
        return self.predict_proba(X)

    def _grow(self, X: Matrix, Y: np.ndarray) -> Iterator[int]:
        rng, rows = np.random.default_rng(draw_seed(self.random_state)), sp.csr_matrix(X, copy=True)
        rows.sum_duplicates()
        rows.eliminate_zeros()
        labels = sp.csr_matrix(Y)
        grower = TreeGrower(rows, labels)
        self.prior_ = (Y.sum(0) + 0.5) / (len(Y) + 1)
        self.trees_: list[tuple[Any, ...]] = []
        while len(self.trees_) < self.n_estimators:
            self.trees_.append(self._tree(grower, labels, rng))
            if len(self.trees_) % _TREES_PER_EPOCH == 0 or len(self.trees_) == self.n_estimators:
                yield math.ceil(len(self.trees_) / _TREES_PER_EPOCH)

    def _tree(self, grower: TreeGrower, labels: sp.csr_matrix, rng: np.random.Generator) -> tuple[Any, ...]:
        """Each node's feature, threshold and two children, and the mean labels of the leaves."""
        n_rows, n_features, search = labels.shape[0], self.n_features_in_, self.kind == "random"
        weights = (
            np.bincount(rng.integers(n_rows, size=n_rows), minlength=n_rows) if search else np.ones(n_rows)
        )
        n_drawn = int(np.clip(round(self.relative_features * math.sqrt(n_features)), 1, n_features))
        *nodes, leaves = grower.grow(weights, n_drawn, int(self.min_samples_leaf), search, rng)
        shares = weights / np.maximum(np.bincount(leaves, weights)[leaves], 1)
        means = sp.csr_matrix((shares, (leaves, np.arange(n_rows))), shape=(len(nodes[0]), n_rows)) @ labels
        return (*nodes, means.astype(np.float32))

    @with_both_classes
    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each label's share in the leaves that a row reaches, averaged over the trees.

        The labels' frequencies count as one more tree, which orders the labels that no leaf has.
        """
        X = self._check_features(X)
        totals = np.zeros((X.shape[0], self.n_labels_))
        for rows in row_blocks(X.shape[0], _CELLS_AT_ONCE // X.shape[1]):
            block = np.ascontiguousarray(X[rows].toarray() if sp.issparse(X) else X[rows], np.float64)
            leaves = np.empty(len(block), np.int32)
            for *nodes, means in self.trees_:
                descend(block, *nodes, leaves)
                reached = means[leaves].tocoo()
                totals[rows[reached.row], reached.col] += reached.data
        return ((totals + self.prior_) / (len(self.trees_) + 1)).clip(0, 1)
