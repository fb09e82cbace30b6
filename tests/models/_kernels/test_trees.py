"""The tree grower, against brute force."""

import numpy as np
import pytest
import scipy.sparse as sp

from ncem_bench.models._kernels.trees import LEAF, TreeGrower, descend


def impurity(Y, weights, right):
    """Each label's squared error on each side, over the rows in which it is known."""
    cells = [weights[:, None] * side[:, None] * ~np.isnan(Y) for side in (right, ~right)]
    means = [np.nansum(w * Y, axis=0) / np.maximum(w.sum(0), 1) for w in cells]
    return sum(np.nansum(w * (Y - mean) ** 2) for w, mean in zip(cells, means, strict=True))


def possible_splits(X, least_rows):
    for column in X.T:
        for value in np.unique(column)[:-1]:
            if least_rows <= (column > value).sum() <= len(X) - least_rows:
                yield column > value


def grow(seed, zeros, least_rows, search, missing=0):
    rng = np.random.default_rng(seed)
    X = rng.integers(-4, 5, (70, 5)) / 2 * (rng.random((70, 5)) >= zeros) + [0, 0, 0, 3, -3]
    Y, weights = (rng.random((70, 6)) < 0.3).astype(float), rng.integers(0, 4, 70)
    known = rng.random(Y.shape) >= missing
    grower = TreeGrower(sp.csr_matrix(X), sp.csr_matrix(Y * known), known if missing else None)
    return X, np.where(known, Y, np.nan), weights, grower.grow(weights, 5, least_rows, search, rng)


@pytest.mark.parametrize("missing", [0, 0.5])
@pytest.mark.parametrize("least_rows", [1, 4])
@pytest.mark.parametrize("zeros", [0, 0.6])
@pytest.mark.parametrize("seed", range(3))
def test_with_every_feature_drawn_each_node_takes_the_best_split(seed, zeros, least_rows, missing):
    X, Y, weights, (features, thresholds, children, _) = grow(seed, zeros, least_rows, True, missing)
    waiting = [(0, np.flatnonzero(weights))]
    for node, rows in waiting:
        losses = [impurity(Y[rows], weights[rows], right) for right in possible_splits(X[rows], least_rows)]
        if children[node, 0] == LEAF:
            assert not losses or not ((Y[rows] == 0).any(0) & (Y[rows] == 1).any(0)).any()
        else:
            right = X[rows, features[node]] > thresholds[node]
            assert impurity(Y[rows], weights[rows], right) == pytest.approx(min(losses))
            waiting += [(children[node, 0], rows[~right]), (children[node, 1], rows[right])]
    assert len(waiting) == len(features) > 10


@pytest.mark.parametrize("search", [False, True])
@pytest.mark.parametrize("zeros", [0, 0.6])
def test_a_training_row_descends_to_its_own_leaf(zeros, search):
    X, _, weights, (*nodes, leaves) = grow(0, zeros, 3, search)
    reached = np.empty(len(X), np.int32)
    descend(X, *nodes, reached)
    np.testing.assert_array_equal(reached[weights > 0], leaves[weights > 0])
    assert np.unique(leaves[weights > 0], return_counts=True)[1].min() >= 3


def test_random_thresholds_are_compared_on_the_known_labels():
    """A feature of 0 and 1 has one split, wherever its threshold falls."""
    rng = np.random.default_rng(0)
    for _ in range(20):
        X, Y, known = (rng.random((40, 6)) < 0.4 for _ in range(3))
        grower = TreeGrower(sp.csr_matrix(X), sp.csr_matrix(Y & known), known)
        root = grower.grow(np.ones(40), 6, 1, False, rng)[0][0]
        losses = [impurity(np.where(known, Y, np.nan), np.ones(40), right) for right in X.T]
        assert losses[root] == pytest.approx(min(losses))
