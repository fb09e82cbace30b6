"""The DBM against enumeration of all its states, and the autoencoder."""

import numpy as np
import pytest
import torch
from toy import agrees_with, all_states, make_documents, make_problem

import ncem_bench as nb
from ncem_bench.models._nn.network import Weights
from ncem_bench.models._nn.ops import Ops, new_key
from ncem_bench.models.ncem.autoencoder import train_autoencoder
from ncem_bench.models.ncem.dbm import Machine, State, add_cd_gradient

OPS = Ops(torch.device("cpu"))
STATES = State(*torch.tensor(all_states(10), dtype=torch.float32).split([3, 2, 2, 3], dim=1))
V, LABELS = torch.tensor([[0.5, -1.0, 2.0, 0.3]]), torch.tensor([[1.0, 0.0, 1.0]])


def energy(layers, U, v, state):
    ((W1, c1), (W2, c2), (top, bias)), (h1, h2, h3, y) = layers, state
    (W3, L), (c3, d) = top.split([2, 3], dim=1), bias.split([2, 3])
    pairs = [(v, W1, h1), (h1, W2, h2), (h2, W3, h3), (h2, L, y), (y, U, h3)]
    return -sum((a @ W * b).sum(1) for a, W, b in pairs) - h1 @ c1 - h2 @ c2 - h3 @ c3 - y @ d


def random_weights(spread):
    weights = Weights((4, 3, 2, 5), (3, 2), OPS.device)
    weights.flat.copy_(spread * torch.randn(len(weights.flat), generator=torch.Generator().manual_seed(0)))
    return weights


def parts(weights):
    return [*(part for layer in weights.layers for part in layer), weights.coupling]


def gradient_of(function, weights):
    *flat, U = leaves = [part.clone().requires_grad_() for part in parts(weights)]
    return torch.autograd.grad(function(list(zip(flat[::2], flat[1::2], strict=True)), U), leaves)


def test_the_energys_gradient():
    weights, batch = random_weights(1), V.expand(1024, -1).contiguous()
    into = weights.zeros_like()
    Machine.given(OPS, weights.layers, weights.coupling, batch).add_energy_gradient(batch, STATES, into, 0.5)
    expected = gradient_of(lambda layers, U: energy(layers, U, V, STATES).sum() / 2, weights)
    torch.testing.assert_close(parts(into), list(expected), rtol=1e-4, atol=1e-4)


def test_mean_field_ends_at_a_stationary_point_of_the_variational_bound():
    weights = random_weights(1)
    means = Machine.given(OPS, weights.layers, weights.coupling, V).mean_field(LABELS, 50)
    hidden = [each.clone().requires_grad_() for each in means[:3]]
    entropy = sum((torch.special.entr(each) + torch.special.entr(1 - each)).sum() for each in hidden)
    bound = entropy - energy(weights.layers, weights.coupling, V, (*hidden, LABELS))
    assert max(each.abs().max() for each in torch.autograd.grad(bound, hidden)) < 1e-4


def test_a_long_chain_gives_the_gradient_of_the_likelihood():
    def loss(layers, U):
        logs = -energy(layers, U, V, STATES)
        return logs.logsumexp(0) - logs[(STATES.y == LABELS).all(1)].logsumexp(0)

    weights, batch, rng = random_weights(0.4), V.expand(40_000, -1).contiguous(), np.random.default_rng(0)
    machine, into = Machine.given(OPS, weights.layers, weights.coupling, batch), weights.zeros_like()
    labels = LABELS.expand(40_000, -1).contiguous()
    add_cd_gradient(
        machine, batch, labels, (10, 20), lambda p: OPS.bernoulli(p, new_key(rng)), into, 1 / 40_000
    )
    # Mean field leaves out the hidden units' correlations, which are weak at this spread.
    torch.testing.assert_close(parts(into), list(gradient_of(loss, weights)), atol=0.04, rtol=0)


@pytest.mark.parametrize("known", [[np.nan] * 3, [np.nan, 1, np.nan], [0, np.nan, 1]])
def test_marginals_and_conditionals(known):
    X, Y = make_problem(features=4, labels=3)
    model = nb.DBM((3, 2), 2, max_epochs=1, n_chains=2, n_gibbs_steps=6000, random_state=0).fit(X, Y)
    weights = random_weights(0.8)
    model.coefs_, model.intercepts_ = ([layer[part].numpy() for layer in weights.layers] for part in (0, 1))
    model.coupling_ = weights.coupling.numpy()
    v = torch.tensor(model.scaler_.transform(X[:1]), dtype=torch.float32)
    masses = (-energy(weights.layers, weights.coupling, v, STATES)).exp().numpy()
    masses *= agrees_with(STATES.y.numpy(), np.array(known))
    expected = masses @ STATES.y.numpy() / masses.sum()
    np.testing.assert_allclose(model.predict_proba(X[:1], [known])[0], expected, atol=0.01)


def test_an_autoencoders_code_tells_the_labels_that_it_never_saw():
    X, Y = make_documents(rows=600)

    def error(epochs):
        matrix, bias = train_autoencoder(OPS, X.astype(np.float32), 8, epochs, np.random.default_rng(0))
        code = np.column_stack([np.ones(600), torch.sigmoid(torch.tensor(X).float() @ matrix + bias)])
        return np.linalg.lstsq(code, Y)[1].sum()

    assert error(150) < 0.6 * error(0)


def test_the_kind_of_pretraining_changes_the_model_even_with_a_shared_cache():
    (X, Y), cache, scores = make_documents(), {}, []
    for kind in ("rbm", "autoencoder"):
        model = nb.NCEM((8,), 4, max_epochs=1, pretraining=kind, random_state=0)
        list(model.iter_epochs(X, Y, cache))
        scores.append(model.predict_proba(X))
        np.testing.assert_array_equal(scores[-1], model.fit(X, Y).predict_proba(X))
    assert not np.allclose(*scores)
