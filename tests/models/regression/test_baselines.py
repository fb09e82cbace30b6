"""The baselines against scikit-learn, and the honesty of their out-of-bag estimates."""

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import RidgeCV
from sklearn.tree import DecisionTreeRegressor

import ncem_bench as nb
from ncem_bench.models.base import draw_seed
from ncem_bench.models.regression import trees
from ncem_bench.models.regression.trees import BaggedTrees, out_of_bag_error


@pytest.fixture
def rng():
    return np.random.RandomState(0)


@pytest.mark.parametrize("least_rows", [1, 8])
def test_a_bag_answers_as_scikit_learns_trees_do_where_a_node_has_enough_rows(rng, monkeypatch, least_rows):
    X, y, new = (
        rng.normal(size=(50, 1)).astype("f4"),
        rng.normal(size=50),
        rng.normal(size=(20, 1)).astype("f4"),
    )
    monkeypatch.setattr(trees, "LEAST_ROWS", [least_rows])
    bag, estimates = BaggedTrees.grow(X, y, np.arange(50), 4, 1, np.random.RandomState(1))
    counts, answers = trees._bootstraps(np.arange(50), np.ones(50, bool), 4, np.random.RandomState(1)), []
    for weights in counts:
        model = DecisionTreeRegressor().fit(X, y, sample_weight=weights)
        paths = model.decision_path(np.r_[X, new]).toarray() * (model.tree_.n_node_samples >= least_rows)
        answers.append([model.tree_.value[np.flatnonzero(path)[-1], 0, 0] for path in paths])
    np.testing.assert_allclose(bag.predict(new), np.mean(answers, 0)[50:])
    np.testing.assert_allclose(estimates, np.average(np.array(answers)[:, :50], 0, counts == 0))


def test_a_lone_tree_keeps_its_bootstrap(rng):
    X = rng.normal(size=(60, 1))
    assert nb.SingleTarget(1, random_state=0).fit(X, X[:, 0]).score(X, X[:, 0]) > 0.8


def test_the_out_of_bag_error_leaves_out_the_trees_variance(rng):
    predictions, unseen = 0.5 + rng.normal(size=(4, 20_000)), np.arange(4)[:, None] > np.zeros(20_000)
    predictions[0] = 100
    assert out_of_bag_error(predictions, np.zeros(20_000), unseen) / 20_000 == pytest.approx(0.25, abs=0.02)


def test_estimates_know_nothing_of_their_own_group(rng, monkeypatch):
    monkeypatch.setattr(trees, "LEAST_ROWS", [1])
    groups = np.arange(100).repeat(3)
    X, y = rng.normal(size=(100, 4)).astype("f4")[groups], rng.normal(size=100)[groups]
    leaky, honest = (BaggedTrees.grow(X, y, units, 10, 4, rng)[1] for units in (np.arange(300), groups))
    assert np.corrcoef(leaky, y)[0, 1] > 0.8 and abs(np.corrcoef(honest, y)[0, 1]) < 0.25


@pytest.mark.parametrize(
    "model",
    [
        nb.SingleTarget(20, random_state=0),
        nb.StackedSingleTarget(20, random_state=0),
        nb.RegressorChains(4, random_state=0, n_estimators=5),
        nb.MultiTargetRidge(),
    ],
    ids=lambda model: type(model).__name__,
)
def test_noise_scores_as_the_mean_does(model, rng):
    X, Y = rng.normal(size=(600, 5)), rng.normal(size=(600, 1)) + 0.1 * rng.normal(size=(600, 2))
    errors = model.fit(X[:100], Y[:100]).predict(X[100:]) - Y[100:]
    assert 0.99 < np.linalg.norm(errors) / np.linalg.norm(Y[:100].mean(0) - Y[100:]) < 1.05


def test_a_rarely_known_target_gains_from_the_estimates_of_its_twin(rng):
    X = rng.normal(size=(500, 4))
    Y = X.sum(1, keepdims=True) + 0.1 * rng.normal(size=(500, 2))
    gappy = Y[:300].copy()
    gappy[25:, 0] = np.nan
    single, stacked, chained = (
        np.square(model.fit(X[:300], gappy).predict(X[300:]) - Y[300:])[:, 0].mean()
        for model in (
            nb.SingleTarget(30, random_state=0),
            nb.StackedSingleTarget(30, random_state=0),
            nb.RegressorChains(n_estimators=5, random_state=0),
        )
    )
    assert stacked < 0.8 * single and chained < 0.8 * single


def test_extra_trees_and_ridge_are_scikit_learns_on_standardised_data(rng):
    X = rng.normal(size=(40, 3))
    Y = X[:, :2] + [0.1, 2] * rng.normal(size=(40, 2))
    X, Y = ((each - each.mean(0)) / each.std(0) for each in (X, Y))
    forest = ExtraTreesRegressor(5, min_samples_leaf=3, random_state=draw_seed(0)).fit(X, Y)
    found = nb.MultiTargetExtraTrees(5, min_samples_leaf=3, random_state=0).fit(X, Y).predict(X)
    np.testing.assert_allclose(found, forest.predict(X), atol=1e-9)
    expected = [RidgeCV(40 * np.logspace(-6, 4, 21)).fit(X, y).predict(X) for y in Y.T]
    np.testing.assert_allclose(nb.MultiTargetRidge().fit(X, Y).predict(X).T, expected, atol=1e-5)
