"""MixtureHead against enumeration over label sets, and against ExactNCEM."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from toy import agrees_with, all_states, frequencies, make_problem

import ncem_bench as nb

SETS = all_states(5)
GIVEN = np.array(
    [[1, np.nan, 0, np.nan, np.nan], [np.nan] * 5, [0, 0, 1, 1, 0], [np.nan, 1, np.nan, np.nan, 1]]
)
RATES = {"complete": (0, 0), "candidates": (0.3, 0), "positives_only": (0, 0.6), "noisy": (0.3, 0.1)}
every_kind = pytest.mark.parametrize("supervision", RATES)


def random_head(supervision="complete"):
    torch.manual_seed(0)
    head = nb.MixtureHead(3, 5, 7, supervision=supervision).double()
    with torch.no_grad():
        for parameter in head.parameters():
            parameter.normal_()
        for parameter, rate in zip(
            (head.false_positive_logit, head.false_negative_logit), RATES[supervision], strict=True
        ):
            if rate:
                parameter.fill_(np.log(rate / (1 - rate)))
    return head, torch.randn(4, 3, dtype=torch.float64)


def enumerate_joint(head, features):
    """p(y | features) for every label set, from the energy alone."""
    fields, U = (features @ head.weight.T + head.bias).detach().numpy(), head.coupling.detach().numpy()
    weights = sum(np.exp(fields[:, [k]] + fields[:, 7:] @ SETS.T + SETS @ U[:, k]) for k in range(7))
    return weights / weights.sum(1, keepdims=True)


def chance_of_observing(observed, supervision):
    """P(observed | y), as rows x label sets."""
    added, missed = RATES[supervision]
    observed = (np.nan_to_num(observed) if supervision == "positives_only" else observed)[:, None]
    shown = np.where(SETS == 1, 1 - missed, added)
    return np.where(np.isnan(observed), 1, np.where(observed == 1, shown, 1 - shown)).prod(2)


@every_kind
@torch.no_grad()
def test_likelihood_marginals_and_posterior_agree_with_enumeration(supervision):
    head, features = random_head(supervision)
    labels, joint = head(features), enumerate_joint(head, features)
    seen = joint * chance_of_observing(GIVEN, supervision)
    allowed = joint * np.array([agrees_with(SETS, row) for row in GIVEN])
    np.testing.assert_allclose(labels.log_prob(GIVEN), np.log(seen.sum(1)), atol=1e-8)
    np.testing.assert_allclose(labels.posterior(GIVEN), seen @ SETS / seen.sum(1)[:, None], atol=1e-8)
    np.testing.assert_allclose(labels.marginals(), joint @ SETS, atol=1e-8)
    np.testing.assert_allclose(labels.marginals(GIVEN), allowed @ SETS / allowed.sum(1)[:, None], atol=1e-8)
    np.testing.assert_array_equal(labels.marginals(GIVEN)[2], GIVEN[2])
    assert head(features[[0] * 32]).log_prob(SETS).exp().sum().item() == pytest.approx(1)
    assert head.noise_rates == pytest.approx(RATES[supervision])


def test_samples_follow_the_enumerated_distribution():
    head, features = random_head("noisy")
    allowed = enumerate_joint(head, features) * np.array([agrees_with(SETS, row) for row in GIVEN])
    samples = head(features).sample(20_000, GIVEN, torch.Generator().manual_seed(0))
    for drawn, weights in zip(samples.numpy(), allowed, strict=True):
        np.testing.assert_allclose(frequencies(drawn, SETS), weights / weights.sum(), atol=0.012)
    assert head(features.view(2, 2, 3)).sample(6).shape == (2, 2, 6, 5)


@every_kind
def test_every_parameter_has_the_gradient_of_finite_differences(supervision):
    head, features = random_head(supervision)
    names, values = zip(*head.named_parameters(), strict=True)
    assert len(names) == 3 + np.count_nonzero(RATES[supervision])

    def outputs(*parameters):
        labels = torch.func.functional_call(head, dict(zip(names, parameters, strict=True)), features)
        return labels.log_prob(GIVEN), labels.posterior(GIVEN)

    assert torch.autograd.gradcheck(outputs, values, fast_mode=True)


@torch.no_grad()
def test_it_agrees_with_exact_ncem_for_the_same_weights():
    X, Y = make_problem()
    model = nb.ExactNCEM((16,), 7, n_members=1, stop_epoch=3, random_state=0).fit(X, Y)
    (((A, top), (a, bias), U),) = model.members_
    head = nb.MixtureHead(16, 5, 7)
    head.load_state_dict(
        {"weight": torch.tensor(top.T), "bias": torch.tensor(bias), "coupling": torch.tensor(U)}
    )
    labels = head(torch.tensor(model.scaler_.transform(X[:4]) @ A + a).relu())
    np.testing.assert_allclose(labels.marginals(), model.predict_proba(X[:4]), atol=2e-6)
    np.testing.assert_allclose(labels.marginals(GIVEN), model.predict_proba(X[:4], GIVEN), atol=2e-6)
    np.testing.assert_allclose(labels.log_prob(GIVEN), model.log_likelihood(X[:4], GIVEN), atol=1e-5)


@torch.no_grad()
def test_started_states_know_which_labels_are_common_and_which_go_together():
    Y = np.repeat(np.random.default_rng(0).random((500, 2)) < [0.2, 0.4], 2, axis=1)
    labels = nb.MixtureHead(3, 4).start_from(torch.tensor(Y), random_state=0)(torch.zeros(2, 3))
    assert labels.marginals()[0, :2].max() + 0.1 < labels.marginals()[0, 2:].min()
    twin = labels.marginals([[1, np.nan, np.nan, np.nan], [0, np.nan, np.nan, np.nan]])[:, 1]
    assert twin[0] > 3 * twin[1]


@pytest.mark.parametrize("supervision", list(RATES)[1:])
def test_training_finds_known_rates(supervision):
    torch.manual_seed(0)
    X = torch.randn(3000, 4)
    truth = torch.rand(3000, 6) < torch.sigmoid(4 * X @ torch.randn(4, 6) - 3)
    added, missed = RATES[supervision]
    observed = torch.rand(truth.shape) < torch.where(truth, 1 - missed, added)
    head = nb.MixtureHead(4, 6, 2, supervision=supervision).start_from(observed)
    optimiser = torch.optim.Adam(head.parameters(), lr=0.2)
    for _ in range(100):
        optimiser.zero_grad()
        head(X).log_prob(observed).mean().neg().backward()
        optimiser.step()
    assert head.noise_rates == pytest.approx((added, missed), abs=0.03)
    assert ((head(X).marginals() > 0.5) == truth).float().mean() > 0.88


def test_a_given_observed_share_is_not_learnt():
    head = nb.MixtureHead(3, 5, supervision="positives_only", observed_share=0.25).start_from(GIVEN)
    assert head.noise_rates == pytest.approx((0, 0.75)) and len(list(head.parameters())) == 3


@every_kind
def test_autocast_and_half_precision_leave_the_sums_in_float32(supervision):
    torch.manual_seed(0)
    Y, features = torch.rand(8, 300) < 0.1, torch.randn(8, 16)
    head = nb.MixtureHead(16, 300, 8, supervision=supervision).start_from(Y)
    with torch.autocast("cpu", torch.bfloat16):
        labels = head(features.bfloat16())
        rounded = labels.log_prob(Y), labels.marginals()
    torch.testing.assert_close(
        rounded, (head(features).log_prob(Y), head(features).marginals()), rtol=0, atol=0.01
    )
    rounded[0].sum().backward()
    assert all(parameter.grad.isfinite().all() for parameter in head.parameters())
    assert head.bfloat16()(features).log_prob(Y).dtype == torch.float32


@pytest.mark.skipif(not torch.cuda.is_available(), reason="There is no GPU.")
@every_kind
def test_a_gpu_gives_the_same_under_autocast(supervision):
    head, features = random_head(supervision)
    expected = head.float()(features).log_prob(GIVEN)
    with torch.autocast("cuda"):
        labels = head.cuda()(features.cuda())
        found, samples = labels.log_prob(GIVEN), labels.sample(3, GIVEN)
    torch.testing.assert_close(found.cpu(), expected, rtol=0, atol=0.02)
    found.sum().backward()
    assert samples.is_cuda and all(parameter.grad.isfinite().all() for parameter in head.parameters())
    assert head.start_from(samples[:, 0]).coupling.is_cuda


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda head: nb.MixtureHead(3, 5, supervision="candidate"), "Did you mean 'candidates'"),
        (lambda head: nb.MixtureHead(3, 5, 0), "n_components"),
        (lambda head: nb.MixtureHead(3, 5, observed_share=0), "observed_share"),
        (lambda head: head.start_from(GIVEN[:, 1:]), "5 columns"),
        (lambda head: head(torch.zeros(4, 3)).log_prob(GIVEN[0]), r"shape \(4, 5\)"),
        (lambda head: head(torch.zeros(4, 3)).log_prob(GIVEN - 100), "one is -99"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake(nb.MixtureHead(3, 5))


def test_the_example_learns_and_needs_neither_snakemake_nor_numba():
    example = Path(__file__).parents[2] / "examples" / "mixture_head.py"
    code = (
        "import runpy, sys; runpy.run_path(sys.argv[1]); assert not {'numba', 'snakemake'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code, example], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert float(done.stdout.split()[-1]) > 0.85
