"""LEAD's structure learning and inference."""

import itertools

import numpy as np
import pytest
from scipy.special import expit
from toy import all_states

from ncem_bench import LEAD
from ncem_bench.models._solvers.structure import hill_climb, learn_dag, topological_order
from ncem_bench.models.baselines.lead import marginals


def graph_of(size, edges):
    graph = np.zeros((size, size), bool)
    graph[tuple(zip(*edges, strict=True))] = True
    return graph


def is_acyclic(graph):
    return not np.linalg.matrix_power(graph.astype(float), len(graph)).any()


def test_a_planted_gaussian_graph_is_recovered_up_to_direction():
    planted = graph_of(8, [(0, 1), (1, 2), (1, 3), (4, 5)])
    values = np.random.default_rng(0).normal(size=(3000, 8))
    for node in range(8):
        values[:, node] += values @ (0.8 * planted[:, node])
    values[:, 7] = 3.0
    found = learn_dag(values, 5)
    assert (found | found.T)[planted].all() and not (found | found.T)[7].any()
    # BIC admits a chance edge between about one pair in 200, and there are 17 other pairs.
    assert found.sum() <= planted.sum() + 1


@pytest.mark.parametrize("classifier", ["logistic", "svm"])
def test_lead_links_labels_that_depend_on_each_other_not_those_that_share_a_feature(classifier):
    rng = np.random.default_rng(0)
    X, Y = rng.normal(size=(3000, 4)), np.zeros((3000, 6))
    noise = rng.logistic(size=Y.shape)
    Y[:, 0] = X[:, 0] + noise[:, 0] > 0
    Y[:, 1] = X[:, 1] + 3 * Y[:, 0] - 1.5 + noise[:, 1] > 0
    Y[:, 2] = X[:, 2] - 3 * Y[:, 1] + 1.5 + noise[:, 2] > 0
    Y[:, 3:5] = 3 * X[:, [3]] + noise[:, 3:5] > 0
    found, planted = (
        LEAD(classifier=classifier, random_state=0).fit(X, Y).graph_,
        graph_of(6, [(0, 1), (1, 2)]),
    )
    assert np.corrcoef(Y[:, 3], Y[:, 4])[0, 1] > 0.4
    np.testing.assert_array_equal(found | found.T, planted | planted.T)


@pytest.mark.parametrize("seed", range(5))
def test_hill_climbing_ends_where_no_single_move_lowers_bic(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(300, 6)) @ (np.eye(6) + rng.normal(size=(6, 6)) * (rng.random((6, 6)) < 0.4))
    values = (values - values.mean(0)) / values.std(0)

    def bic(graph):
        fits = [
            values[:, parents] @ np.linalg.lstsq(values[:, parents], values[:, n])[0]
            for n, parents in enumerate(graph.T)
        ]
        return 300 * np.log(((values.T - fits) ** 2).mean(1)).sum() + graph.sum() * np.log(300)

    found = hill_climb(np.corrcoef(values.T), 300, ~np.eye(6, dtype=bool), max_parents=2)
    assert is_acyclic(found) and found.sum(0).max() <= 2
    for a, b in itertools.permutations(range(6), 2):
        for reverse in {False, found[a, b]}:
            other = found.copy()
            other[a, b] ^= True
            other[b, a] |= reverse
            if is_acyclic(other) and other.sum(0).max() <= 2:
                assert bic(other) > bic(found) - 0.01


def test_identical_columns_give_a_graph_without_cycles():
    values = np.repeat(np.random.default_rng(0).normal(size=(200, 4)), 4, axis=1)
    graph = learn_dag(values, 5)
    assert graph.sum() >= 12
    assert sorted(topological_order(graph)) == list(range(16))


def test_marginals_match_enumeration_and_fall_back_to_independent_parents():
    rng = np.random.default_rng(0)
    graph = graph_of(5, [(4, 1), (4, 2), (1, 0), (2, 0), (0, 3)])
    weights, margins, sets = graph * rng.normal(0, 3, (5, 5)), rng.normal(size=(3, 5)), all_states(5)
    on = expit(margins[:, None] + sets @ weights)
    exact = np.where(sets, on, 1 - on).prod(2) @ sets
    np.testing.assert_allclose(marginals(margins, weights, graph, 10), exact)
    rough = marginals(margins, weights, graph, 1)
    pairs = all_states(2)
    independent = np.where(pairs, exact[:, None, 1:3], 1 - exact[:, None, 1:3]).prod(2)
    np.testing.assert_allclose(
        rough[:, 0], (independent * expit(margins[:, [0]] + pairs @ weights[1:3, 0])).sum(1)
    )
    assert np.abs(rough[:, 0] - exact[:, 0]).max() > 1e-3
