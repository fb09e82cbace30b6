"""ECC, LIFT and their solvers, against scikit-learn and SciPy."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import expit
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier
from toy import make_documents, make_problem

from ncem_bench import ECC, LIFT
from ncem_bench.metrics import average_precision
from ncem_bench.models._kernels.kmeans import lloyd
from ncem_bench.models._solvers.links import fit_logistic_links
from ncem_bench.models._solvers.platt import fit_platt
from ncem_bench.models._solvers.svm import fit_linear_svm
from ncem_bench.models.base import as_csr, prior_logits
from ncem_bench.models.baselines.lift import distances, squared_norms


@pytest.mark.parametrize("kind", ["sparse", "dense", "badly scaled"])
def test_every_link_reaches_the_optimum_of_its_own_regression(kind):
    X, Y = make_documents(features=80, labels=19) if kind == "sparse" else make_problem(labels=19)
    if kind == "badly scaled":
        X = X * np.logspace(-2, 3, X.shape[1]) + 5
    rng = np.random.default_rng(0)
    feeds, repeats, Y = np.triu(rng.random((19, 19)) < 0.5, 1), rng.poisson(1, len(Y)), Y.astype(np.float32)
    links = fit_logistic_links(as_csr(X), Y, 0.5, rng, feeds, repeats)
    assert not links.label_weights[~feeds].any()
    for label in (0, 7, 18):
        design = np.hstack([X, Y[:, feeds[:, label]], np.ones((len(Y), 1))])
        offset, signs, scale = (
            prior_logits(Y[repeats > 0])[label],
            2 * Y[:, label] - 1,
            1 + np.abs(design).max(0),
        )

        def objective(w, design=design, offset=offset, signs=signs):
            return w @ w / 2 + 0.5 * repeats @ np.logaddexp(0, -signs * (design @ w + offset))

        ours = [
            *links.feature_weights[:, label],
            *links.label_weights[feeds[:, label], label],
            links.intercepts[label] - offset,
        ]
        best = minimize(
            lambda z, scale=scale, objective=objective: objective(z / scale), np.zeros(design.shape[1])
        ).fun
        assert objective(np.array(ours)) == pytest.approx(best, rel=2e-3)


def test_a_missing_label_leaves_its_row_out_of_that_label_only():
    X, Y = make_documents()
    holed = Y.astype(np.float32)
    holed[:100, 0] = np.nan

    def weights(X, Y):
        return fit_logistic_links(as_csr(X), Y, 1.0, np.random.default_rng(0), tolerance=1e-3).feature_weights

    np.testing.assert_allclose(weights(X, holed)[:, 0], weights(X[100:], holed[100:])[:, 0], atol=0.01)
    np.testing.assert_allclose(weights(X, holed)[:, 1], weights(X, Y.astype(np.float32))[:, 1], atol=0.01)


def test_ecc_feeds_hard_predictions_along_each_order():
    X, Y = make_problem()
    model = ECC(3, random_state=0).fit(X, Y)
    expected = np.zeros((3, *Y.shape))
    for probabilities, links, order in zip(expected, model.chains_, model.orders_, strict=True):
        for label in order:
            fed = (probabilities > 0.5) @ links.label_weights[:, label]
            probabilities[:, label] = expit(
                (X - X.mean(0)) @ links.feature_weights[:, label] + fed + links.intercepts[label]
            )
        assert not np.tril(links.label_weights[np.ix_(order, order)]).any()
    assert len({tuple(order) for order in model.orders_}) == 3
    np.testing.assert_allclose(model.predict_proba(X), expected.mean(0), atol=1e-5)
    np.testing.assert_allclose(model.set_params(score_by="votes").predict_proba(X), (expected > 0.5).mean(0))


def test_the_fast_ecc_agrees_with_one_built_from_scikit_learn():
    X, Y = make_problem(rows=600)
    fast = ECC(C=1.0, random_state=0).fit(X, Y).predict_proba(X)
    plain = ECC(estimator=LogisticRegression(C=1.0), random_state=0).fit(X, Y).predict_proba(X)
    assert np.abs(fast - plain).mean() < 0.005


def test_ecc_takes_another_base_learner_and_seeds_it():
    X, Y = make_documents()
    Y[:, 2] = 0
    model = ECC(3, estimator=DecisionTreeClassifier(max_features=5), random_state=0)
    first = model.fit(X, Y).predict_proba(X)
    np.testing.assert_array_equal(first, model.fit(X, Y).predict_proba(X))
    assert average_precision(Y, first) > 0.9


@pytest.mark.parametrize("k", [1, 5, 37])
def test_kmeans_and_distances_match_scikit_learn(k):
    X = make_problem(rows=400)[0].astype(np.float32)
    rows = as_csr(X)
    centres = lloyd(rows.indptr, rows.indices, rows.data, np.ascontiguousarray(X[:k].T), 100)
    theirs = KMeans(k, init=X[:k], n_init=1, tol=0, max_iter=100).fit(X).cluster_centers_
    np.testing.assert_allclose(centres.T, theirs, atol=1e-5)
    np.testing.assert_allclose(distances(rows, squared_norms(rows), centres), cdist(X, theirs), atol=3e-3)


@pytest.mark.parametrize(
    ("loss", "oracle", "tolerance"),
    [
        ("hinge", SVC(kernel="linear", tol=1e-6), 0.02),
        ("squared_hinge", LinearSVC(dual=False, tol=1e-10, intercept_scaling=1e3), 2e-3),
    ],
)
def test_svm_matches_scikit_learn(loss, oracle, tolerance):
    X, Y = make_problem(rows=300)
    coef, intercept = fit_linear_svm(X + 3, Y[:, 0] == 1, 1.0, loss)
    oracle.fit(X + 3, Y[:, 0])
    np.testing.assert_allclose(coef, oracle.coef_[0], atol=tolerance)
    np.testing.assert_allclose(
        (X + 3) @ coef + intercept, oracle.decision_function(X + 3), atol=5 * tolerance
    )


def test_platt_scaling_is_logistic_regression_on_softened_targets():
    X, Y = make_problem()
    positive, margins = Y[:, 0] == 1, X[:, 0] + 2 * Y[:, 0] + 10
    soft = np.where(positive, (positive.sum() + 1) / (positive.sum() + 2), 1 / ((~positive).sum() + 2))
    oracle = LogisticRegression(C=1e12, tol=1e-10, solver="newton-cholesky")
    oracle.fit(np.tile(margins, 2)[:, None], np.repeat([1, 0], len(Y)), np.concatenate([soft, 1 - soft]))
    assert fit_platt(margins, positive) == pytest.approx(
        (oracle.coef_.item(), oracle.intercept_.item()), rel=1e-3
    )


def test_lift_gives_each_side_a_tenth_of_the_smaller_side_as_centres():
    X, _ = make_problem(rows=100)
    Y = (np.arange(100)[:, None] < [30, 31, 99, 0, 100]).astype(int)
    model = LIFT(random_state=0).fit(X, Y)
    assert [centres.shape[1] for centres in model.centres_] == [6, 8, 2, 0, 0]
    np.testing.assert_array_equal(model.predict_proba(X)[:, 3:], Y[:, 3:])
