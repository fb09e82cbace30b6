"""The baselines on missing labels, against separate fits to each label's known rows."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.tree import DecisionTreeClassifier
from toy import make_problem

import ncem_bench as nb
from ncem_bench.model_selection.adapter import scores_of
from ncem_bench.models._kernels.trees import descend
from ncem_bench.models._solvers import ridge


def holed(Y, share):
    return np.where(np.random.default_rng(1).random(Y.shape) < share, np.nan, Y)


def label_by_label(X, Y, predict):
    return np.column_stack(
        [predict(X[known], y[known]) for y, known in zip(Y.T, ~np.isnan(Y.T), strict=True)]
    )


@pytest.mark.parametrize("usual_steps", [0, 30, 10**6], ids=["iterated", "either", "factorised"])
def test_kernel_ridge_is_scikit_learns_on_each_labels_rows(monkeypatch, usual_steps):
    monkeypatch.setattr(ridge, "_USUAL_STEPS", usual_steps)
    X, Y = make_problem(rows=400, labels=6)
    Y = holed(Y, np.array([0, 0.1, 0.5, 0.9, 0.9, 0]))
    Y[np.isnan(Y[:, 2]), 5] = np.nan
    model = nb.KernelRidge(0.05).fit(X[:350], Y[:350])
    theirs = KernelRidge(alpha=0.05, kernel="rbf", gamma=0.7 / X[:350].var(0).sum())
    expected = label_by_label(
        X[:350], Y[:350], lambda x, y: theirs.fit(x, y - y.mean()).predict(X) + y.mean()
    )
    np.testing.assert_allclose(model.decision_function(X), expected, atol=1e-3)


def test_so_is_kernel_ridge_on_landmarks():
    X, Y = make_problem(rows=300, labels=4)
    Y = holed(Y, np.array([0, 0.2, 0.5, 0.9]))
    model = nb.KernelRidge(0.1, max_exact_rows=100, n_landmarks=60, random_state=0).fit(X, Y)
    centres = model.centres_.toarray() + model.origin_
    values, vectors = np.linalg.eigh(rbf_kernel(centres, gamma=model.gamma_))
    features = rbf_kernel(X, centres, gamma=model.gamma_) @ vectors / np.sqrt(values + 1e-3)
    theirs = Ridge(0.1, fit_intercept=False)
    expected = label_by_label(
        features, Y, lambda x, y: theirs.fit(x, y - y.mean()).predict(features) + y.mean()
    )
    np.testing.assert_allclose(model.decision_function(X), expected, atol=1e-3)


def test_an_iteration_that_does_not_converge_is_an_error(monkeypatch):
    monkeypatch.setattr(ridge, "_MOST_STEPS", 2)
    X, Y = make_problem(rows=400)
    with pytest.raises(ValueError, match="raise alpha"):
        nb.KernelRidge(0.01).fit(X, holed(Y, 0.1))


@pytest.mark.parametrize("k", [1, 7, 60])
def test_ml_knn_is_one_fit_for_each_label(k):
    X, Y = make_problem(rows=200, features=3)
    X, Y, model = X.round(), holed(Y, np.array([0, 0.2, 0.5, 0.8, 0.95])), nb.MLkNN(k, scaling="none")
    expected = label_by_label(X[:150], Y[:150], lambda x, y: model.fit(x, y[:, None]).predict_proba(X))
    np.testing.assert_allclose(model.fit(X[:150], Y[:150]).predict_proba(X), expected)


def test_the_forest_weighs_the_known_rows_that_share_a_leaf():
    X, Y = make_problem(rows=80)
    Y = holed(Y, np.array([0, 0.2, 0.5, 0.8, 0.5]))
    model = nb.Forest(6, min_samples_leaf=3, random_state=0).fit(X[:60], Y[:60])
    weights, leaves = np.zeros((80, 60)), np.empty(80, np.int32)
    for *nodes, _ in model.trees_:
        descend(X, *nodes, leaves)
        together = leaves[:, None] == leaves[:60]
        weights += together / together.sum(1, keepdims=True)
    expected = label_by_label(
        weights.T, Y[:60], lambda w, y: (y @ w + (y.sum() + 0.5) / (len(y) + 1)) / (w.sum(0) + 1)
    )
    np.testing.assert_allclose(model.predict_proba(X), expected, atol=1e-6)


def test_the_forest_is_close_to_scikit_learns_on_each_labels_rows():
    X, Y = make_problem(rows=600, features=4, labels=3)
    seen, theirs = holed(Y[:400], 0.6), ExtraTreesRegressor(150, max_features=2, random_state=0)
    expected = label_by_label(X[:400], seen, lambda x, y: theirs.fit(x, y).predict(X[400:]))
    found = nb.Forest(random_state=0).fit(X[:400], seen).predict_proba(X[400:])
    assert np.abs(found - expected).mean() < 0.06
    assert ((found - Y[400:]) ** 2).mean() < ((expected - Y[400:]) ** 2).mean() + 0.005


@pytest.mark.parametrize("learner", [None, LogisticRegression()])
def test_rakel_learns_though_no_row_has_all_the_labels_of_a_set(learner):
    X, Y = make_problem(rows=900, features=4)
    Y = np.where((np.arange(900)[:, None] + np.arange(5)) % 5 < 2, Y, np.nan)
    expected = label_by_label(X, Y, lambda x, y: LogisticRegression().fit(x, y).predict_proba(X)[:, 1])
    found = nb.RAkEL(learner, random_state=0).fit(X, Y).predict_proba(X)
    assert np.abs(found - expected).mean() < 0.03


@pytest.mark.parametrize(
    "model",
    [nb.KernelRidge(), nb.Forest(9), nb.MLkNN(), nb.RAkEL(), nb.RAkEL(DecisionTreeClassifier()), nb.PMLNI()],
    ids=repr,
)
def test_rows_and_labels_with_nothing_known(model, tmp_path):
    X, Y = make_problem(rows=120)
    model, Y = clone(model).set_params(random_state=0), Y.astype(float)
    for columns in ([], [0, 1], [0, 1, 2]):
        Y[:, 0], Y[:, 1] = (np.nan, holed(np.zeros(120), 0.5)) if columns else Y[:, :2].T
        Y[60:, columns[2:]] = Y[:20] = np.nan
        scores = scores_of(model.fit(X, Y), X)
        np.testing.assert_array_equal(scores, scores_of(clone(model).fit(X[20:], Y[20:]), X))
        if columns:
            assert (
                scores[:, 0].mean() == pytest.approx(np.nanmean(Y), abs=0.07) and scores[:, 1].mean() < 0.05
            )
    nb.save_model(model, tmp_path / "model")
    np.testing.assert_array_equal(scores_of(nb.load_model(tmp_path / "model"), X), scores)
