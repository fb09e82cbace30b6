"""What the two Gaussian models learn, and how they answer."""

import numpy as np
import pytest
import torch
from sklearn.base import clone

import ncem_bench as nb
from ncem_bench.models.base import DivergedError
from ncem_bench.models.regression import ensemble

NAN = np.nan
MODELS = [nb.ExactNCEMRegressor(random_state=0), nb.NCEMRegressor(random_state=0)]
ORIGIN = np.zeros((1, 3))


def name(model):
    return type(model).__name__


def two_modes(rows=300):
    """At the origin, the targets are near (120, -2) or (80, 2), with deviations of (2, 0.2)."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 3))
    Y = 0.5 * X[:, :1] + rng.choice([-2, 2], (rows, 1)) * [1, -1] + 0.2 * rng.normal(size=(rows, 2))
    return X, Y * [10, 1] + [100, 0]


@pytest.fixture(scope="module", params=MODELS, ids=name)
def fitted(request):
    X, Y = two_modes()
    Y[:30, 0] = Y[30:60, 1] = NAN
    return clone(request.param).set_params(max_epochs=40).fit(X, Y)


@pytest.fixture(params=MODELS, ids=name)
def model(request):
    return clone(request.param)


def test_samples_avoid_the_gap_between_two_modes(fitted):
    samples = fitted.sample(ORIGIN, 1000)[0]
    assert (abs(samples[:, 1]) < 1).mean() < 0.03
    assert 0.3 < (samples[:, 1] > 0).mean() < 0.7
    assert ((samples[:, 0] > 100) == (samples[:, 1] < 0)).mean() > 0.97


def test_one_target_picks_the_others_mode(fitted):
    X, known = np.zeros((3, 3)), np.array([[120.1, NAN], [80.1, NAN], [NAN, NAN]])
    means, samples = fitted.predict(X, known=known), fitted.sample(X, known=known)
    np.testing.assert_allclose(means[:2, 1], [-2, 2], atol=0.3)
    np.testing.assert_allclose(means[2], fitted.predict(ORIGIN)[0])
    assert (samples[0, :, 1] < -1).mean() > 0.95 and (samples[1, :, 1] > 1).mean() > 0.95
    assert (means[:2, 0] == known[:2, 0]).all() and (samples[:2, :, 0] == known[:2, :1]).all()


def test_the_density_integrates_to_one_in_the_users_units(fitted):
    first, second = np.arange(60, 140, 2.0), np.arange(-4, 4, 0.2)
    plane = np.stack(np.meshgrid(first, second, indexing="ij"), -1).reshape(-1, 2)
    # Any number of chains gives a density.
    few_chains = {"n_chains": 2} if hasattr(fitted, "n_chains") else {}
    model = clone(fitted)
    vars(model).update(vars(fitted) | few_chains)
    density = np.exp(model.log_likelihood(np.zeros((len(plane), 3)), plane)).reshape(40, 40)
    assert density.sum() * 2 * 0.2 == pytest.approx(1, abs=0.005)
    marginal = np.exp(model.log_likelihood(np.zeros((40, 3)), np.c_[first, np.full(40, NAN)]))
    np.testing.assert_allclose(density.sum(1) * 0.2, marginal, atol=0.001)


def test_samples_repeat_and_rows_do_not_share_them(fitted):
    X = np.zeros((2, 3))
    samples = fitted.sample(X, 7)
    assert samples.shape == (2, 7, 2) and len(np.unique(samples)) == samples.size
    np.testing.assert_array_equal(fitted.sample(X, 7), samples)
    np.testing.assert_array_equal(fitted.sample(X, 7, random_state=3), fitted.sample(X, 7, random_state=3))
    assert not np.isin(fitted.sample(X, 7, random_state=3), samples).any()


def test_blocks_of_rows_change_no_answer(fitted, monkeypatch):
    X, Y = two_modes(3)
    Y[0, 0] = Y[2, 1] = NAN
    means, likelihoods = fitted.predict(X, Y), fitted.log_likelihood(X, Y)
    monkeypatch.setattr(ensemble, "_CELLS_AT_ONCE", 1)
    np.testing.assert_allclose(fitted.predict(X, Y), means)
    np.testing.assert_allclose(fitted.log_likelihood(X, Y), likelihoods)


def test_bad_arguments_are_named(fitted):
    for words, arguments in {
        "has 3 columns": {"known": np.zeros((1, 3))},
        "known has 2": {"known": np.zeros((2, 2))},
        "infinity": {"known": [[np.inf, NAN]]},
        "n_samples": {"n_samples": 0},
    }.items():
        with pytest.raises(ValueError, match=words):
            fitted.sample(ORIGIN, **arguments)


def test_noise_scores_as_the_mean_does_with_more_features_than_rows(model):
    rng = np.random.default_rng(0)
    X, Y = rng.normal(size=(260, 80)), rng.normal(size=(260, 3))
    model.set_params(max_epochs=50).fit(X[:60], Y[:60])
    ratio = np.linalg.norm(model.predict(X[60:]) - Y[60:]) / np.linalg.norm(Y[:60].mean(0) - Y[60:])
    assert 0.99 < ratio < 1.05
    # The network can memorise these rows, and its samples must not be narrow for that.
    np.testing.assert_allclose(model.sample(X[60:90], 60).std(1).mean(0), Y[:60].std(0), rtol=0.25)


def test_long_tails_few_values_copies_and_constants(model):
    rng = np.random.default_rng(0)
    Z = rng.normal(size=(200, 3))
    X, tail = np.exp(2 * Z), np.exp(1.5 * Z[:, 0] + 0.3 * rng.normal(size=200))
    Y = np.c_[tail, tail, Z[:, 1] > 0, np.full(200, 0.1)]
    model.set_params(max_epochs=50).fit(X[:100], Y[:100])
    errors = abs(model.predict(X[100:]) - Y[100:]).mean(0)
    assert (errors[:3] < 0.6 * abs(Y[:100].mean(0) - Y[100:]).mean(0)[:3]).all()
    far = np.array([[1e30, -1e30, 1e30]])
    samples = model.sample(far)
    assert (samples[..., 3] == 0.1).all() and abs(samples).max() < 100 * tail.max()
    assert np.isfinite(model.log_likelihood(np.r_[X[100:], far], Y[99:])).all()


def test_a_vector_has_one_column_of_samples(model):
    X, Y = two_modes(20)
    model.set_params(max_epochs=1).fit(X, Y[:, 0])
    assert model.sample(X, 3).shape == (20, 3, 1) and model.log_likelihood(X, Y[:, 0]).shape == (20,)
    np.testing.assert_array_equal(model.predict(X, known=Y[:, 0]), Y[:, 0])


def test_divergence_is_named(model):
    with pytest.raises(DivergedError, match="learning_rate"):
        model.set_params(learning_rate=1e20, max_epochs=5).fit(*two_modes(20))


def test_no_member_trains_on_a_group_that_it_holds_out():
    groups = np.random.default_rng(0).integers(12, size=90)
    trains, held, is_padding = ensemble._hold_out(90, 5, groups, np.random.default_rng(0))
    assert sorted(held[~is_padding]) == list(range(90))
    for trained, rows in zip(trains, held, strict=True):
        np.testing.assert_array_equal(trained, ~np.isin(groups, groups[rows]))


def test_copies_of_rows_pass_for_signal_unless_they_are_grouped():
    rng = np.random.default_rng(0)
    groups = np.arange(30).repeat(4)
    X, Y = rng.normal(size=(30, 20))[groups], rng.normal(size=(30, 2))[groups]
    model = nb.ExactNCEMRegressor(max_epochs=26, random_state=0)
    assert model.fit(X, Y).score(X, Y) > 0.8 > 0.5 > model.fit(X, Y, groups=groups).score(X, Y)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_a_gpu_learns_the_two_modes(model):
    X, Y = two_modes()
    Y[:30, 0] = NAN
    model.set_params(device="cuda", max_epochs=40).fit(X, Y)
    assert model.predict(ORIGIN, known=[[120, NAN]])[0, 1] == pytest.approx(-2, abs=0.3)
