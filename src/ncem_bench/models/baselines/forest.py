"""A forest of scikit-learn's trees, kept in a form whose size does not grow with the number of labels.

scikit-learn stores a value for every label at every node, which comes to gigabytes for a few hundred labels. Here only
the splits are taken from it, and each leaf keeps the few labels that its rows have.
"""

import math
from collections.abc import Iterator
from typing import Any, ClassVar, Self

import numpy as np
import scipy.sparse as sp
from sklearn.tree import DecisionTreeRegressor, ExtraTreeRegressor

from ncem_bench.models import base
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
_LARGEST_DENSE_CELLS = 1 << 26
LEAF = -1


class Forest(MultiLabelClassifier):
    """Extremely randomised trees (Geurts, Ernst and Wehenkel, 2006) or a random forest, over all labels at once.

    Splits reduce the variance of the labels, which for 0 and 1 is the Gini impurity.

    Parameters
    ----------
    n_estimators : int
    kind : "extra" or "random"
        Draw each threshold at random, or find the best one on a bootstrap sample.
    relative_features : float
        A split chooses among this many times the square root of the number of features.
    min_samples_leaf : int
    max_outputs : int
        With more labels than this, each tree is grown on this many random sums of them (Joly, Geurts and
        Wehenkel, ECML 2014), so its cost does not depend on their number. Its leaves still hold the true labels.
    random_state : int, optional
    """

    _rules: ClassVar[dict[str, Rule]] = {
        "n_estimators": base.COUNT,
        "kind": base.one_of("extra", "random"),
        "relative_features": base.POSITIVE,
        "min_samples_leaf": base.COUNT,
        "max_outputs": base.COUNT,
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
        max_outputs: int = 24,
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.kind = kind
        self.relative_features = relative_features
        self.min_samples_leaf = min_samples_leaf
        self.max_outputs = max_outputs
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
        rng, rows = np.random.default_rng(draw_seed(self.random_state)), sp.csr_matrix(X, dtype=np.float64)
        # scikit-learn's trees take values within 1e-7 of each other as equal.
        reach = abs(rows).max(axis=0).toarray().ravel()
        self.scale_ = np.where(reach > 0, reach, 1)
        columns = self._scaled(rows).tocsc()
        if np.prod(X.shape) <= _LARGEST_DENSE_CELLS:
            columns = columns.toarray(order="F")
        self.prior_ = (Y.sum(0) + 0.5) / (len(Y) + 1)
        self.trees_: list[tuple[Any, ...]] = []
        while len(self.trees_) < self.n_estimators:
            self.trees_.append(self._tree(columns, Y, rng))
            if len(self.trees_) % _TREES_PER_EPOCH == 0 or len(self.trees_) == self.n_estimators:
                yield math.ceil(len(self.trees_) / _TREES_PER_EPOCH)

    def _scaled(self, X: Matrix) -> sp.csr_matrix:
        rows = sp.csr_matrix(X, dtype=np.float64, copy=True)
        rows.data /= self.scale_[rows.indices]
        return rows.astype(np.float32)

    def _tree(self, X: Matrix, Y: np.ndarray, rng: np.random.Generator) -> tuple[Any, ...]:
        """Each node's feature, threshold and two children, and the mean labels of the leaves."""
        n_rows, n_features = X.shape
        labels = sp.csr_matrix(Y)
        targets = (
            labels @ rng.normal(size=(Y.shape[1], self.max_outputs)) if Y.shape[1] > self.max_outputs else Y
        )
        weights = (
            np.bincount(rng.integers(n_rows, size=n_rows), minlength=n_rows)
            if self.kind == "random"
            else None
        )
        grown = (ExtraTreeRegressor if self.kind == "extra" else DecisionTreeRegressor)(
            max_features=int(np.clip(round(self.relative_features * math.sqrt(n_features)), 1, n_features)),
            min_samples_leaf=self.min_samples_leaf,
            random_state=int(rng.integers(2**31)),
        ).fit(X, targets, sample_weight=weights)
        tree, leaves = grown.tree_, grown.apply(X)
        weights = np.ones(n_rows) if weights is None else weights
        shares = weights / np.maximum(np.bincount(leaves, weights)[leaves], 1)
        means = sp.csr_matrix((shares, (leaves, np.arange(n_rows))), shape=(tree.node_count, n_rows)) @ labels
        children = np.column_stack([tree.children_left, tree.children_right]).astype(np.int32)
        return (
            tree.feature.clip(0).astype(np.int32),
            tree.threshold.copy(),
            children,
            means.astype(np.float32),
        )

    @with_both_classes
    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each label's share in the leaves that a row reaches, averaged over the trees.

        The labels' frequencies count as one more tree, which orders the labels that no leaf has.
        """
        X = self._scaled(self._check_features(X))
        totals = np.zeros((X.shape[0], self.n_labels_))
        for rows in row_blocks(X.shape[0], _CELLS_AT_ONCE // X.shape[1]):
            block = X[rows].toarray()
            for features, thresholds, children, means in self.trees_:
                reached = means[_descend(block, features, thresholds, children)].tocoo()
                totals[rows[reached.row], reached.col] += reached.data
        return ((totals + self.prior_) / (len(self.trees_) + 1)).clip(0, 1)


def _descend(X: np.ndarray, features: np.ndarray, thresholds: np.ndarray, children: np.ndarray) -> np.ndarray:
    nodes, moving = np.zeros(len(X), np.intp), np.arange(len(X))
    while len(moving := moving[children[nodes[moving], 0] != LEAF]):
        here = nodes[moving]
        nodes[moving] = children[here, (X[moving, features[here]] > thresholds[here]).astype(np.intp)]
    return nodes
