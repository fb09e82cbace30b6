"""NCEM and CRBM against autograd and against enumeration of a tiny model."""

import numpy as np
import pytest
import torch
from toy import agrees_with, all_states, frequencies, make_problem

from ncem_bench import CRBM, NCEM
from ncem_bench.models._nn.compiled_ops import CompiledOps
from ncem_bench.models._nn.network import Weights, forward
from ncem_bench.models._nn.ops import Ops
from ncem_bench.models.base import DivergedError
from ncem_bench.models.ncem.csbp import add_csbp_gradient
from ncem_bench.models.ncem.energy import LabelRBM
from ncem_bench.models.ncem.gibbs import chain_keys, gibbs_chain

CPU = torch.device("cpu")
FEATURES, HIDDEN, LABELS = 3, 3, 4
SETS = torch.tensor(all_states(LABELS), dtype=torch.float32)
both_paths = pytest.mark.parametrize("ops", [CompiledOps(CPU), Ops(CPU)], ids=["compiled", "torch"])


def tiny_weights(encoder):
    weights = Weights((FEATURES, *encoder, HIDDEN + LABELS), (LABELS, HIDDEN), CPU)
    weights.flat.normal_(generator=torch.Generator().manual_seed(0))
    return weights


def free_energy(layers, coupling, v, y):
    """-log of the sum over h of exp(-E), with E as in Eq. 3."""
    for matrix, bias in layers[:-1]:
        v = torch.sigmoid(v @ matrix + bias)
    (W, L), (c, d) = (part.split([coupling.shape[1], len(coupling)], dim=-1) for part in layers[-1])
    states = torch.tensor(all_states(coupling.shape[1]), dtype=torch.float32)
    energies = [-(v @ W @ h) - y @ coupling @ h - ((v @ L) * y).sum(-1) - c @ h - y @ d for h in states]
    return -torch.logsumexp(-torch.stack(energies), dim=0)


def autograd(weights, loss_of):
    layers = [
        (matrix.clone().requires_grad_(), bias.clone().requires_grad_()) for matrix, bias in weights.layers
    ]
    coupling = weights.coupling.clone().requires_grad_()
    loss_of(layers, coupling).backward()
    parts = [*(matrix for matrix, _ in layers), coupling, *(bias for _, bias in layers)]
    return torch.cat([part.grad.flatten() for part in parts])


def test_the_energy_and_free_energy_are_the_papers():
    weights, v = tiny_weights((5,)), torch.randn(16, FEATURES, generator=torch.Generator().manual_seed(1))
    rbm = LabelRBM(Ops(CPU), forward(Ops(CPU), weights.layers, v)[1], weights.coupling)
    expected = free_energy(weights.layers, weights.coupling, v, SETS)
    energies = [rbm.energy(h, SETS) for h in torch.tensor(all_states(HIDDEN), dtype=torch.float32)]
    torch.testing.assert_close(-torch.logsumexp(-torch.stack(energies), dim=0), expected)
    torch.testing.assert_close(rbm.free_energy(SETS), expected)


@both_paths
@pytest.mark.parametrize("encoder", [(), (5,), (5, 4)])
def test_cd_gradient_is_that_of_the_free_energy_difference(ops, encoder):
    weights, generator = tiny_weights(encoder), torch.Generator().manual_seed(1)
    v, y = torch.randn(9, FEATURES, generator=generator), SETS[torch.randint(16, (9,), generator=generator)]
    rbm = LabelRBM(ops, forward(ops, weights.layers, v)[1], weights.coupling)
    sampled = gibbs_chain(rbm, y, chain_keys(np.random.default_rng(2), 3))
    assert (sampled != y).any()
    ours = weights.zeros_like()
    add_csbp_gradient(ops, weights, v, y, 3, np.random.default_rng(2), ours, 0.5)
    theirs = autograd(
        weights, lambda *model: (free_energy(*model, v, y) - free_energy(*model, v, sampled)).sum() / 2
    )
    torch.testing.assert_close(ours.flat, theirs, rtol=1e-4, atol=1e-5)


@both_paths
def test_long_chain_cd_gradient_is_the_likelihood_gradient(ops):
    weights, v, y, copies = tiny_weights((5,)), torch.tensor([[0.3, -1.0, 0.8]]), SETS[[5]], 40_000
    ours = weights.zeros_like()
    add_csbp_gradient(
        ops, weights, v.repeat(copies, 1), y.repeat(copies, 1), 30, np.random.default_rng(0), ours, 1 / copies
    )
    exact = autograd(
        weights,
        lambda *model: free_energy(*model, v, y).sum() + torch.logsumexp(-free_energy(*model, v, SETS), 0),
    )
    assert exact.abs().max() > 0.3
    torch.testing.assert_close(ours.flat, exact, rtol=0, atol=0.01)


@pytest.fixture(params=["compiled", "torch"])
def tiny_model(request, monkeypatch):
    """A fitted NCEM given strong random weights, two rows, and p(y | v) for each by enumeration."""
    if request.param == "torch":
        monkeypatch.setattr(NCEM, "_ops", lambda self: Ops(CPU))
    X, Y = make_problem(30, FEATURES, LABELS)
    model = NCEM(
        (5,), HIDDEN, max_epochs=2, pretrain_epochs=1, n_chains=20, n_gibbs_steps=600, random_state=0
    ).fit(X, Y)
    weights = tiny_weights((5,))
    weights.coupling *= 1.5
    weights.layers[-1][0].mul_(0.2)
    weights.layers[-1][1].copy_(-torch.cat([weights.coupling.sum(0), weights.coupling.sum(1)]) / 2)
    model.coefs_, model.intercepts_ = (
        [part.numpy() for part in parts] for parts in zip(*weights.layers, strict=True)
    )
    model.coupling_ = weights.coupling.numpy()
    rows = torch.from_numpy(model.scaler_.transform(X[:2]))
    exact = [torch.softmax(-free_energy(weights.layers, weights.coupling, v, SETS), 0).numpy() for v in rows]
    return model, X[:2], np.array(exact)


def test_gibbs_marginals_and_conditionals_match_enumeration(tiny_model):
    model, X, exact = tiny_model
    model.set_params(n_chains=120)
    np.testing.assert_allclose(model.predict_proba(X), exact @ SETS.numpy(), atol=0.015)
    known = np.array([[1, np.nan, 0, np.nan], [np.nan, 1, np.nan, np.nan]])
    allowed = exact * np.array([agrees_with(SETS.numpy(), row) for row in known])
    conditional = allowed @ SETS.numpy() / allowed.sum(1, keepdims=True)
    assert np.abs(conditional - exact @ SETS.numpy())[np.isnan(known)].max() > 0.04
    np.testing.assert_allclose(model.predict_proba(X, known=known), conditional, atol=0.015)


def test_counted_samples_estimate_the_same_marginals(tiny_model):
    model, X, exact = tiny_model
    counted = model.set_params(score_by="counts").predict_proba(X)
    np.testing.assert_allclose(counted * 1200, np.round(counted * 1200), atol=1e-9)
    np.testing.assert_allclose(counted, exact @ SETS.numpy(), atol=0.05)


def test_samples_and_likeliest_sets_match_enumeration(tiny_model):
    model, X, exact = tiny_model
    model.set_params(n_gibbs_steps=30)
    for samples, probabilities in zip(model.sample_labels(X, 20_000), exact, strict=True):
        np.testing.assert_allclose(frequencies(samples, SETS.numpy()), probabilities, atol=0.015)
    sets, probabilities = model.most_probable_sets(X, 2, n_samples=20_000)
    numbers = sets @ 2 ** np.arange(LABELS)[::-1]
    np.testing.assert_allclose(np.take_along_axis(exact, numbers, 1), probabilities, atol=0.015)
    np.testing.assert_allclose(probabilities, np.sort(exact)[:, :-3:-1], atol=0.015)


def test_a_crbm_is_an_ncem_without_an_encoder():
    X, Y = make_problem()
    crbm, ncem = CRBM(8, max_epochs=3, random_state=0), NCEM((), 8, max_epochs=3, random_state=0)
    np.testing.assert_array_equal(crbm.fit(X, Y).predict_proba(X), ncem.fit(X, Y).predict_proba(X))


def test_stop_epoch_gives_the_model_that_the_search_saw_at_that_epoch():
    X, Y = make_problem()
    staged = NCEM((8,), 4, max_epochs=10, random_state=0)
    seen = next(staged.predict_proba(X) for epoch in staged.iter_epochs(X, Y) if epoch == 4)
    stopped = NCEM((8,), 4, max_epochs=10, stop_epoch=4, random_state=0).fit(X, Y)
    np.testing.assert_array_equal(stopped.predict_proba(X), seen)


@pytest.mark.parametrize(
    "switch",
    [
        {"pretrain_epochs": 0},
        {"average_weights": False},
        {"precision": "bfloat16"},
        {"hidden_layer_sizes": (8, 8)},
    ],
)
def test_each_switch_changes_the_model(switch):
    X, Y = make_problem()
    model = NCEM((8,), 4, max_epochs=3, random_state=0)
    assert not np.array_equal(
        model.fit(X, Y).predict_proba(X), model.set_params(**switch).fit(X, Y).predict_proba(X)
    )


def test_runs_to_max_epochs_unless_told_to_stop_early():
    X, Y = make_problem(rows=100)
    noise = np.random.default_rng(0).permutation(Y)
    assert CRBM(4, max_epochs=60, random_state=0).fit(X, noise).n_epochs_ == 60
    assert CRBM(4, max_epochs=60, early_stopping=True, random_state=0).fit(X, noise).n_epochs_ < 60


def test_divergence_is_an_error_not_a_model():
    with pytest.raises(DivergedError, match="learning_rate"):
        CRBM(4, learning_rate=1e4, weight_decay=10.0, max_epochs=20).fit(*make_problem())
