"""PML-NI, against scikit-learn where it is a known model, and otherwise against the conditions for a minimum."""

import numpy as np
import pytest
from sklearn.linear_model import ElasticNet, Ridge
from toy import make_documents, make_problem

import ncem_bench as nb


@pytest.mark.parametrize("missing", [0, 0.4])
@pytest.mark.parametrize("make", [make_problem, make_documents])
def test_without_the_trace_norm_it_is_ridge_regression(make, missing):
    X, Y = make()
    Y = np.where(np.random.default_rng(0).random(Y.shape) < missing, np.nan, Y)
    scores = nb.PMLNI(10, 0, relative=False).fit(X, Y).decision_function(X)
    for y, known, found in zip(Y.T, ~np.isnan(Y.T), scores.T, strict=True):
        np.testing.assert_allclose(found, Ridge(10).fit(X[known], y[known]).predict(X), atol=5e-3)


def test_with_a_huge_trace_norm_the_noise_is_an_elastic_net():
    X, Y = make_problem()
    model = nb.PMLNI(10, 1e4, 6, relative=False).fit(X, Y)
    assert not model.links_.feature_weights.any()
    theirs = ElasticNet(16 / len(X), l1_ratio=6 / 16, tol=1e-8).fit(X, Y)
    np.testing.assert_allclose(model.noise_weights_, theirs.coef_.T, atol=1e-3)


@pytest.mark.parametrize("features", [4, 30])
@pytest.mark.parametrize(("trace", "l1", "has_noise"), [(30, 12, True), (30, 30, False)])
def test_the_weights_minimise_the_objective(features, trace, l1, has_noise):
    X, Y = make_problem(features=features, labels=8)
    model = nb.PMLNI(10, trace, l1, relative=False).fit(X, Y)
    U, V, centred = model.links_.feature_weights, model.noise_weights_, X - X.mean(0)
    pull = centred.T @ (Y - centred @ (U + V)) - 10 * (U + V)
    # A subgradient of a norm lies in the unit ball of its dual, and its product with the point is the norm.
    assert np.linalg.norm(pull, 2) <= 1.01 * trace and np.abs(pull).max() <= 1.01 * l1
    assert (pull * U).sum() == pytest.approx(trace * np.linalg.norm(U, "nuc"), rel=0.01)
    assert (pull * V).sum() == pytest.approx(l1 * np.abs(V).sum(), rel=0.01)
    assert U.any() and V.any() == has_noise
    np.testing.assert_allclose(model.decision_function(X), centred @ U + Y.mean(0), atol=1e-5)


def test_relative_penalties_ignore_the_scale_and_reach_zero_at_one():
    X, Y = make_problem()
    np.testing.assert_allclose(
        nb.PMLNI().fit(100 * X, Y).decision_function(100 * X),
        nb.PMLNI().fit(X, Y).decision_function(X),
        atol=1e-3,
    )
    for share in (0.98, 1.02):
        assert nb.PMLNI(trace=share, l1=9).fit(X, Y).links_.feature_weights.any() == (share < 1)
        assert nb.PMLNI(trace=9, l1=share).fit(X, Y).noise_weights_.any() == (share < 1)
