"""Energies, gradients, densities and conditionals, against numerical integration."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.stats import multivariate_normal
from toy import all_states

from ncem_bench.models.regression.energy import GaussianRBM
from ncem_bench.models.regression.mixture import GaussianMixture
from ncem_bench.models.regression.network import AveragedAdamW, Initial
from ncem_bench.models.regression.predictive import Calibration, Predictive, calibrate

NAN = float("nan")
AXIS = torch.linspace(-12, 12, 161, dtype=torch.float64)
STEP = float(AXIS[1] - AXIS[0])
PLANE = torch.cartesian_prod(AXIS, AXIS)


def seeded():
    return torch.Generator().manual_seed(0)


def row(*values):
    return torch.tensor([values], dtype=torch.float64)


def line(first):
    """The points of the plane whose first target is given."""
    return torch.stack([torch.full_like(AXIS, first), AXIS], 1)


def make_mixture(members=1, targets=2, rows=1):
    """The same distribution for every row."""
    rng = np.random.default_rng(0)
    logits, means = rng.normal(size=(members, 1, 3)), rng.normal(size=(members, 1, 3, targets))
    scales = rng.uniform(0.5, 1, means.shape)
    whitener = np.tril(rng.uniform(0.4, 0.9, (members, targets, targets)), -1) + np.eye(targets)
    logits, means, scales = (torch.tensor(each.repeat(rows, 1)) for each in (logits, means, scales))
    return GaussianMixture(logits.log_softmax(-1), means, scales, torch.tensor(whitener))


def make_rbm():
    target_field, hidden_field = row(0.3, -0.5)[None, None], row(-0.4, 0.2, -0.8)[None, None]
    coupling = torch.tensor([[[0.9, -0.6, 0.4], [0.7, -0.8, -0.3]]], dtype=torch.float64)
    return GaussianRBM(target_field, hidden_field, coupling, row(0.7, 1.2)[None, None], 4000, 40)


def weigh(rbm, points):
    """exp(-E) for each hidden state and point, from the formula of the energy."""
    hidden, sigma = torch.tensor(all_states(3)), rbm.sigma.flatten()
    quadratic = ((points - rbm.target_field.flatten()) ** 2 / (2 * sigma**2)).sum(1)
    linear = hidden @ (points / sigma @ rbm.coupling[0]).T + (hidden @ rbm.hidden_field.flatten())[:, None]
    return hidden, (linear - quadratic).exp()


def moments(points, weights):
    return np.average(points, 0, weights), np.cov(points.T, aweights=weights, bias=True)


def assert_drawn_from(samples, points, weights):
    mean, covariance = moments(points, weights)
    np.testing.assert_allclose(samples.mean(0), mean, atol=0.05)
    np.testing.assert_allclose(np.cov(samples.T), covariance, atol=0.03, rtol=0.05)


def test_the_mixtures_density_is_scipys_for_every_pattern_of_gaps():
    patterns = all_states(3).astype(bool)
    mixture, y = make_mixture(targets=3, rows=8), np.array([0.4, -1.0, 0.7])
    found = mixture.log_density(torch.tensor(np.where(patterns, y, NAN)))[0]
    shared = np.linalg.inv((mixture.whitener[0].T @ mixture.whitener[0]).numpy())
    states = list(
        zip(
            *(each[0, 0].numpy() for each in (mixture.log_weights, mixture.means, mixture.scales)),
            strict=True,
        )
    )
    for known, log_density in zip(patterns[1:], found[1:], strict=True):
        expected = sum(
            np.exp(log_weight)
            * multivariate_normal.pdf(
                y[known], mean[known], (shared * np.outer(scale, scale))[known][:, known]
            )
            for log_weight, mean, scale in states
        )
        assert log_density.exp() == pytest.approx(expected)
    assert found[0] == pytest.approx(0)
    assert mixture.log_density(torch.tensor(y).expand(8, -1))[0, 0] == pytest.approx(found[-1])


@pytest.mark.parametrize("Y", [row(0.4, -1.0, 0.7), row(0.4, NAN, 0.7)], ids=["complete", "gap"])
def test_the_mixtures_gradient_is_that_of_finite_differences(Y):
    def log_density(log_weights, means, scales, whitener):
        return GaussianMixture(log_weights, means, scales, whitener.tril(-1) + torch.eye(3)).log_density(Y)

    assert torch.autograd.gradcheck(
        log_density, [each.requires_grad_() for each in vars(make_mixture(targets=3)).values()]
    )


@pytest.mark.parametrize("first", [None, 1.3])
def test_a_calibrated_ensembles_mean_and_samples_follow_its_density(first):
    def ensemble(rows):
        return Predictive(make_mixture(members=3, rows=rows), Calibration(row(1, 0.4)[0], row(1.3, 0.8)[0]))

    points, known = (PLANE, None) if first is None else (line(first), row(first, NAN))
    density = ensemble(len(points)).log_density(points).exp()
    if first is None:
        assert density.sum() * STEP**2 == pytest.approx(1)
    else:
        assert density.sum() * STEP == pytest.approx(ensemble(1).log_density(known).exp().item())
    np.testing.assert_allclose(ensemble(1).mean(known)[0], moments(points, density)[0], atol=1e-6)
    assert_drawn_from(ensemble(1).sample(20_000, seeded(), known)[0], points, density)


def test_calibration_recovers_a_known_slope_and_spread():
    means = torch.randn(1, 3000, 1, 2, generator=(generator := seeded()))
    members = GaussianMixture(torch.zeros(1, 3000, 1), means, torch.ones_like(means), torch.eye(2)[None])
    Y = torch.tensor([1, 0.3]) * means[:, :, 0] + torch.tensor([2, 0.5]) * torch.randn(
        1, 3000, 2, generator=generator
    )
    Y[:, ::3, 0] = NAN
    calibration, _ = calibrate(members, Y, generator)
    np.testing.assert_allclose(calibration, [[1, 0.3], [2, 0.5]], atol=0.03)


def test_the_energy_gives_the_free_energy_and_both_conditionals():
    rbm, points = make_rbm(), PLANE[None, None]
    hidden, weights = weigh(rbm, PLANE)
    np.testing.assert_allclose(rbm.free_energy(points)[0, 0], -weights.sum(0).log())
    np.testing.assert_allclose(rbm.hidden_probabilities(points)[0, 0], (weights / weights.sum(0)).T @ hidden)
    for state, weight in zip(hidden, weights, strict=True):
        np.testing.assert_allclose(rbm.energy(state, points)[0, 0], -weight.log())
        mean, covariance = moments(PLANE, weight)
        np.testing.assert_allclose(rbm.target_means(state[None, None, None]).flatten(), mean, atol=1e-9)
        np.testing.assert_allclose(rbm.sigma.flatten().square().diag(), covariance, atol=1e-9)


@pytest.mark.parametrize("first", [None, 1.3])
def test_gibbs_sampling_reaches_the_integrated_distribution(first):
    rbm = make_rbm()
    points, known = (PLANE, None) if first is None else (line(first), row(first, NAN))
    weights = weigh(rbm, points)[1].sum(0)
    assert rbm.mean(known)[0, 0, 1] == pytest.approx(moments(points, weights)[0][1], abs=0.03)
    assert_drawn_from(rbm.sample(10_000, seeded(), known)[0, 0], points, weights)


def log_likelihood(rbm, Y):
    points, volume = (line(Y[0, 0]), STEP) if Y.isnan().any() else (Y, 1)
    return (volume * weigh(rbm, points)[1].sum()).log() - (STEP**2 * weigh(rbm, PLANE)[1].sum()).log()


@pytest.mark.parametrize("Y", [row(1.3, -0.4), row(1.3, NAN)], ids=["complete", "gap"])
def test_long_chains_give_the_integrated_likelihood_and_its_gradient(Y):
    rbm, rows = make_rbm(), 10_000
    assert rbm.log_density(Y).item() == pytest.approx(log_likelihood(rbm, Y).item(), abs=0.03)
    weights = [
        each.requires_grad_() for each in (rbm.target_field, rbm.hidden_field, rbm.coupling, rbm.sigma)
    ]
    many = replace(
        rbm,
        target_field=weights[0].expand(-1, rows, -1, -1),
        hidden_field=weights[1].expand(-1, rows, -1, -1),
    )
    found = torch.autograd.grad(many.contrastive_divergence(Y.expand(rows, -1), 20, seeded()).mean(), weights)
    for estimate, exact in zip(found, torch.autograd.grad(-log_likelihood(rbm, Y), weights), strict=True):
        np.testing.assert_allclose(estimate, exact, atol=0.06)


def test_the_optimiser_is_adamw_with_each_members_gradient_clipped():
    start = np.array([[3.0, -2.0], [0.2, 0.1]])
    optimiser = AveragedAdamW({"w": Initial(start, rate=2, decay=1)}, 0.05, 0.3, torch.device("cpu"))
    expected, mean, square = start, 0, 0
    for step in range(1, 11):
        optimiser.step(optimiser.weights["w"].square().sum() / 2)
        gradient = expected / np.linalg.norm(expected, axis=1, keepdims=True).clip(1)
        mean, square = 0.9 * mean + 0.1 * gradient, 0.99 * square + 0.01 * gradient**2
        direction = mean / (1 - 0.9**step) / np.sqrt(square / (1 - 0.99**step))
        expected = expected * np.exp(-0.05 * 0.3) - 0.1 * direction
    np.testing.assert_allclose(optimiser.weights["w"].detach(), expected, atol=1e-5)
