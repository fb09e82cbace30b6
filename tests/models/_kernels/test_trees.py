"""The tree grower, against brute force."""

import numpy as np
import pytest
import scipy.sparse as sp

from ncem_bench.models._kernels.trees import LEAF, TreeGrower, descend


def impurity(Y, weights, right):
    sides = [(Y[side], weights[side]) for side in (right, ~right)]
    return sum(w @ ((y - np.average(y, 0, w)) ** 2).sum(1) for y, w in sides)


def possible_splits(X, least_rows):
    for column in X.T:
        for value in np.unique(column)[:-1]:
            if least_rows <= (column > value).sum() <= len(X) - least_rows:
                yield column > value


def grow(seed, zeros, least_rows, search):
    rng = np.random.default_rng(seed)
    X = rng.integers(-4, 5, (70, 5)) / 2 * (rng.random((70, 5)) >= zeros) + [0, 0, 0, 3, -3]
    Y, weights = (rng.random((70, 6)) < 0.3).astype(float), rng.integers(0, 4, 70)
    tree = TreeGrower(sp.csr_matrix(X), sp.csr_matrix(Y)).grow(weights, 5, least_rows, search, rng)
    return X, Y, weights, tree


@pytest.mark.parametrize("least_rows", [1, 4])
@pytest.mark.parametrize("zeros", [0, 0.6])
@pytest.mark.parametrize("seed", range(3))
def test_with_every_feature_drawn_each_node_takes_the_best_split(seed, zeros, least_rows):
    X, Y, weights, (features, thresholds, children, _) = grow(seed, zeros, least_rows, search=True)
    waiting = [(0, np.flatnonzero(weights))]
    for node, rows in waiting:
        losses = [impurity(Y[rows], weights[rows], right) for right in possible_splits(X[rows], least_rows)]
        if children[node, 0] == LEAF:
            assert not losses or (Y[rows] == Y[rows[0]]).all()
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
