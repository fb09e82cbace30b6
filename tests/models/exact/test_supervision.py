"""ExactNCEM on imperfect labels: against enumeration, and on data with known noise rates."""

from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from scipy.special import expit
from sklearn.metrics import f1_score
from toy import all_states, make_problem

import ncem_bench as nb
from ncem_bench.models._nn.compiled_ops import CompiledOps
from ncem_bench.models._nn.network import Weights
from ncem_bench.models._nn.ops import Ops
from ncem_bench.models.exact.noise_estimate import Pilot

CPU = torch.device("cpu")
SETS = all_states(5)
OBSERVED = np.array([[1, np.nan, 0, 1, 0], [np.nan] * 5, [0, 0, 1, 1, 0], [1, 1, 1, 1, 1]], np.float32)
RATES = {"candidates": (0.35, 0), "positives_only": (0, 0.6), "noisy": (0.2, 0.1)}
QUICK = {"hidden_layer_sizes": (16,), "n_components": 7, "n_members": 2, "stop_epoch": 2, "random_state": 0}


def corrupt(Y, added, missed):
    return (np.random.default_rng(1).random(Y.shape) < np.where(Y == 1, 1 - missed, added)).astype(float)


def chance_of(observed, truth, model):
    """P(observed | truth) for each cell, at the model's rates."""
    observed = np.nan_to_num(observed) if model.supervision == "positives_only" else observed
    shown = np.where(truth == 1, 1 - model.false_negative_rate_, model.false_positive_rate_)
    return np.where(np.isnan(observed), 1, np.where(observed == 1, shown, 1 - shown))


def clusters(n_labels):
    """Each row is in one of twelve clusters, which all but settles its labels."""
    rng = np.random.default_rng(0)
    cluster = rng.integers(12, size=1300)
    X = rng.normal(size=(12, 10))[cluster] + rng.normal(0, 0.3, (1300, 10))
    return X, (rng.random((12, n_labels)) < 2.5 / n_labels)[cluster].astype(float)


@pytest.fixture(scope="module", params=RATES)
def fitted(request):
    X, Y = make_problem()
    return nb.ExactNCEM(supervision=request.param, **QUICK).fit(X, corrupt(Y, *RATES[request.param])), X[:4]


@pytest.mark.parametrize("ops", [CompiledOps(CPU), Ops(CPU)], ids=["compiled", "torch"])
def test_training_follows_the_gradient_of_the_enumerated_likelihood(fitted, ops):
    model, _ = fitted
    weights, generator = Weights((1, 12), (5, 7), CPU), torch.Generator().manual_seed(0)
    fields = torch.randn(4, 12, generator=generator).requires_grad_()
    U = weights.coupling.normal_(generator=generator).clone().requires_grad_()
    sets = torch.tensor(SETS, dtype=torch.float32)
    joint = (fields[:, None, :7] + (fields[:, 7:] @ sets.T)[:, :, None] + sets @ U).logsumexp(2).softmax(1)
    (joint * torch.tensor(chance_of(OBSERVED[:, None], SETS, model).prod(2))).sum(
        1
    ).log().sum().neg().backward()
    labels = np.nan_to_num(OBSERVED) if model.supervision == "positives_only" else OBSERVED
    into = weights.zeros_like()
    delta = model._output_gradient(ops, weights, fields.detach(), torch.tensor(labels), into)
    torch.testing.assert_close((delta, 4 * into.coupling), (fields.grad, U.grad), rtol=1e-4, atol=1e-5)


def test_the_observed_likelihood_sums_over_true_label_sets(fitted):
    model, X = fitted
    joint = np.exp(model.log_likelihood(X.repeat(32, 0), np.tile(SETS, (4, 1)))).reshape(4, 32)
    np.testing.assert_allclose(model.predict_proba(X), joint @ SETS, atol=2e-6)
    expected = (joint * chance_of(OBSERVED[:, None], SETS, model).prod(2)).sum(1)
    np.testing.assert_allclose(model.log_likelihood(X, OBSERVED, observed=True), np.log(expected), atol=1e-5)


def test_posterior_labels_are_the_share_of_true_labels_among_like_cells(fitted):
    model, _ = fitted
    rng = np.random.default_rng(0)
    probabilities = np.tile([0.05, 0.2, 0.4, 0.6, 0.9], (40_000, 1))
    truth = rng.random(probabilities.shape) < probabilities
    observed = corrupt(truth, model.false_positive_rate_, model.false_negative_rate_)
    observed[
        (rng.random(truth.shape) < 0.3) & ((observed == 0) | (model.supervision != "positives_only"))
    ] = np.nan
    posterior = model.posterior_labels(probabilities, observed)
    for value in np.unique(posterior):
        assert truth[posterior == value].mean() == pytest.approx(value, abs=0.02)
    assert ((posterior - truth) ** 2).mean() < 0.9 * ((probabilities - truth) ** 2).mean()


def test_an_observation_that_cannot_be_wrong_overrules_a_certain_model(fitted):
    model, _ = fitted
    found = model.posterior_labels([[1.0] * 5, [0.0] * 5], [[0] * 5, [1] * 5])[:, 0].tolist()
    assert found == {"candidates": [0, 0], "positives_only": [1, 1], "noisy": [1, 0]}[model.supervision]
    for wrong in (np.full((4, 5), 1.5), np.full((4, 5), np.nan), np.zeros((3, 5))):
        with pytest.raises(ValueError, match="probabilities must"):
            model.posterior_labels(wrong, OBSERVED)


def test_a_saved_model_keeps_its_rates(fitted, tmp_path):
    model, X = fitted
    nb.save_model(model, tmp_path / "model")
    before, after = (
        each.posterior_labels(each.predict_proba(X), OBSERVED)
        for each in (model, nb.load_model(tmp_path / "model"))
    )
    np.testing.assert_array_equal(before, after)


def test_complete_labels_are_their_own_posterior_also_for_a_file_of_an_earlier_release():
    stored = nb.load_model(Path(__file__).parents[2] / "stored" / "ncem-exact-v1.ncem").pipeline
    while not isinstance(stored, nb.ExactNCEM):
        stored = (
            stored[-1]
            if hasattr(stored, "steps")
            else getattr(stored, "search_", None) or stored.best_estimator_
        )
    for model in (stored, nb.ExactNCEM(**QUICK).fit(*make_problem())):
        observed = np.resize(OBSERVED, (4, model.n_labels_))
        np.testing.assert_array_equal(
            model.posterior_labels(np.full(observed.shape, 0.3), observed), observed
        )
        assert (model.supervision, model.false_positive_rate_, model.false_negative_rate_) == (
            "complete",
            0,
            0,
        )


@pytest.mark.parametrize("n_labels", [8, 40])
@pytest.mark.parametrize("supervision", RATES)
def test_known_rates_and_the_true_labels_are_found(supervision, n_labels):
    X, Y = clusters(n_labels)
    observed = corrupt(Y[:1000], *RATES[supervision])
    if supervision != "positives_only":
        observed[np.random.default_rng(2).random(observed.shape) < 0.1] = np.nan
    settings = QUICK | {
        "hidden_layer_sizes": (128,),
        "n_members": 1,
        "stop_epoch": 15,
        "learning_rate": 0.005,
    }
    model = nb.ExactNCEM(supervision=supervision, **settings).fit(X[:1000], observed)
    assert (model.false_positive_rate_, model.false_negative_rate_) == pytest.approx(
        RATES[supervision], abs=0.05
    )
    assert f1_score(Y[1000:], model.predict(X[1000:]), average="micro") > 0.9


def test_the_pilot_predicts_each_row_without_its_own_labels():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 4)).astype(np.float32)
    Y = (rng.random((60, 2)) < expit(3 * X[:, :2])).astype(np.float32)
    changed = Y.copy()
    changed[7] = 1 - Y[7]
    for features in (X, sp.csr_matrix(X)):
        before, after = Pilot.fit(features, Y), Pilot.fit(features, changed)
        moved = np.abs(before.scores - after.scores).max(1)
        assert moved[(before.observed != after.observed).any(1)].item() < 1e-4 and moved.max() > 0.02


def test_under_positives_only_nan_and_zero_are_the_same_also_to_the_search():
    X, Y = make_problem()
    observed = corrupt(Y, 0, 0.5)
    settings = QUICK | {"stop_epoch": None, "max_epochs": 7, "input_dropout": 0.1, "observed_share": 0.5}
    with_zeros, with_nan = (
        nb.ExactNCEM(supervision="positives_only", **settings).fit(X, labels)
        for labels in (observed, np.where(observed, 1, np.nan))
    )
    np.testing.assert_array_equal(with_zeros.predict_proba(X), with_nan.predict_proba(X))
    assert with_nan.false_negative_rate_ == 0.5


@pytest.mark.parametrize("supervision", RATES)
@pytest.mark.parametrize(("rows", "value"), [(1, 1), (30, 0), (30, 1)])
def test_data_that_say_nothing_of_the_rates_still_give_probabilities(supervision, rows, value):
    model = nb.ExactNCEM(supervision=supervision, **QUICK).fit(np.ones((rows, 2)), np.full((rows, 3), value))
    assert np.isfinite(model.predict_proba(np.ones((1, 2)))).all()
    assert 0 < model.false_positive_rate_ + model.false_negative_rate_ < 1


@pytest.mark.parametrize(
    "setting", [{"supervision": "partial"}, {"observed_share": 0}, {"observed_share": 1.1}]
)
def test_a_wrong_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        nb.ExactNCEM(**setting).fit(*make_problem())
