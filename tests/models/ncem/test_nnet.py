"""NNet's objective, its optimiser, and the pre-training that it shares with NCEM."""

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from scipy.optimize import rosen, rosen_der
from toy import all_states, make_problem

from ncem_bench import NNet
from ncem_bench.models._nn.compiled_ops import CompiledOps
from ncem_bench.models._nn.network import Weights
from ncem_bench.models._nn.ops import Ops
from ncem_bench.models._solvers.conjugate_gradient import (
    CURVATURE,
    SUFFICIENT_DECREASE,
    ConjugateGradient,
    Point,
    line_search,
)
from ncem_bench.models.ncem.nnet import loss_and_gradient
from ncem_bench.models.ncem.pretraining import RBM

CPU = torch.device("cpu")
both_paths = pytest.mark.parametrize("ops", [CompiledOps(CPU), Ops(CPU)], ids=["compiled", "torch"])


@both_paths
def test_loss_and_gradient_match_autograd(ops):
    X, Y = map(ops.tensor, make_problem(20, 6, 3))
    weights = Weights((6, 5, 4, 3), (0, 0), CPU)
    weights.flat.normal_(generator=torch.Generator().manual_seed(0))
    gradient = weights.zeros_like()
    loss = loss_and_gradient(ops, weights, gradient, X, Y, 0.1)
    (A, a), (B, b), (C, c) = ((part.clone().requires_grad_() for part in layer) for layer in weights.layers)
    logits = torch.sigmoid(torch.sigmoid(X @ A + a) @ B + b) @ C + c
    expected = torch.nn.functional.binary_cross_entropy_with_logits(logits, Y) * 3
    expected = expected + 0.05 * sum(matrix.square().sum() for matrix in (A, B, C))
    expected.backward()
    assert loss == pytest.approx(expected.item(), rel=1e-5)
    torch.testing.assert_close(gradient.flat, torch.cat([part.grad.flatten() for part in (A, B, C, a, b, c)]))


@pytest.mark.parametrize("first_step", [1e-4, 0.1, 1.0, 50.0])
def test_line_search_meets_the_strong_wolfe_conditions(first_step):
    def evaluate(step):
        return Point(
            step, np.cosh(step - 2) + np.sin(3 * step) / 4, np.sinh(step - 2) + np.cos(3 * step) * 3 / 4
        )

    start = evaluate(0.0)
    found = line_search(evaluate, start, min(first_step, 20))
    assert found.loss <= start.loss + SUFFICIENT_DECREASE * found.step * start.slope
    assert abs(found.slope) <= CURVATURE * abs(start.slope)


def test_conjugate_gradient_solves_rosenbrocks_function():
    weights, gradient = torch.tensor([-1.2, 1.0], dtype=torch.float64), torch.zeros(2, dtype=torch.float64)

    def objective():
        gradient.copy_(torch.from_numpy(rosen_der(weights.numpy())))
        return rosen(weights.numpy())

    # Steepest descent needs thousands of line searches here.
    ConjugateGradient(weights, gradient, line_searches=100).minimise(objective)
    np.testing.assert_allclose(weights, [1, 1], atol=1e-3)


def test_the_first_five_epochs_train_the_output_layer_alone():
    model = NNet((6,), 4, max_epochs=12, pretrain_epochs=1, average_weights=False, random_state=0)
    history = [[matrix.copy() for matrix in model.coefs_] for _ in model.iter_epochs(*make_problem())]
    moved = [
        [not np.array_equal(a, b) for a, b in zip(history[0], later, strict=True)] for later in history[4:6]
    ]
    assert moved == [[False, False, True], [True, True, True]]


@both_paths
@pytest.mark.parametrize("container", [np.asarray, sp.csr_matrix])
def test_a_binary_rbm_learns_the_exact_likelihood_of_two_patterns(ops, container):
    rng = np.random.default_rng(0)
    patterns = np.array([[1, 1, 1, 0, 0, 0], [0, 0, 0, 1, 1, 1]])
    X = (patterns[rng.integers(2, size=1000)] ^ (rng.random((1000, 6)) < 0.05)).astype(np.float32)
    rbm = RBM(ops, container(X), 4, rng)
    matrix, bias = (part.numpy() for part in rbm.fit(container(X), 40))

    def log_weight(v):
        return v @ rbm.visible_bias.numpy() + np.logaddexp(0, v @ matrix + bias).sum(1)

    likelihood = log_weight(X).mean() - np.logaddexp.reduce(log_weight(all_states(6)))
    # Independent units reach -4.16, and the true distribution -1.88.
    assert likelihood > -2.3


def test_a_gaussian_rbm_finds_the_direction_that_separates_two_clusters():
    rng = np.random.default_rng(0)
    side = rng.integers(2, size=2000)
    X = (side[:, None] - 0.5) * (np.arange(20) < 8) * 3 + rng.normal(size=(2000, 20))
    X = (X / X.std(0)).astype(np.float32)
    rbm = RBM(CompiledOps(CPU), X, 3, rng)
    rbm.fit(X, 20)
    hidden = rbm.hidden_probabilities(torch.from_numpy(X)).numpy()
    assert rbm.gaussian
    assert max(abs(np.corrcoef(unit, side)[0, 1]) for unit in hidden.T) > 0.95
