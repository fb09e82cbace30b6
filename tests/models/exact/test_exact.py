"""ExactNCEM against enumeration over label sets, and the baselines that stand beside it."""

import tracemalloc
from functools import reduce

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from sklearn.kernel_ridge import KernelRidge
from toy import agrees_with, all_states, frequencies, make_documents, make_problem

import ncem_bench as nb
from ncem_bench.metrics import pooled_aupr
from ncem_bench.models._nn.adamw import AdamW
from ncem_bench.models._nn.compiled_ops import CompiledOps
from ncem_bench.models._nn.network import ReLU, Weights, backpropagate, forward
from ncem_bench.models._nn.ops import Ops
from ncem_bench.models.exact.expectations import expectations, label_mixture
from ncem_bench.models.exact.label_sets import best_for_f1, likeliest_sets

CPU = torch.device("cpu")
SETS = all_states(5)
KNOWN = np.array(
    [[1, np.nan, 0, np.nan, np.nan], [np.nan] * 5, [0, 0, 1, 1, 0], [np.nan, 1, np.nan, np.nan, 1]]
)
both_paths = pytest.mark.parametrize("ops", [CompiledOps(CPU), Ops(CPU)], ids=["compiled", "torch"])


@pytest.fixture(scope="module", params=["compiled", "torch"])
def enumerated(request):
    """A fitted ensemble, four rows, and p(y | v) of each from the energy function alone."""
    X, Y = make_problem()
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "torch":
            patch.setattr(nb.ExactNCEM, "_ops", lambda self: Ops(CPU))
        model = nb.ExactNCEM((16,), 7, n_members=3, stop_epoch=5, random_state=0).fit(X, Y)
        joint = np.zeros((4, len(SETS)))
        for (A, top), (a, top_bias), U in model.members_:
            (W, L), (c, d) = np.split(top, [7], axis=1), np.split(top_bias, [7])
            for row, f in enumerate(np.maximum(model.scaler_.transform(X[:4]) @ A + a, 0)):
                weights = sum(
                    np.exp(f @ W @ h + SETS @ U @ h + SETS @ (f @ L) + c @ h + SETS @ d) for h in np.eye(7)
                )
                joint[row] += weights / weights.sum() / 3
        allowed = joint * np.array([agrees_with(SETS, row) for row in KNOWN])
        yield model, X[:4], joint, allowed


def test_marginals_and_conditionals(enumerated):
    model, X, joint, allowed = enumerated
    np.testing.assert_allclose(model.predict_proba(X), joint @ SETS, atol=2e-6)
    np.testing.assert_allclose(
        model.predict_proba(X, KNOWN), allowed @ SETS / allowed.sum(1)[:, None], atol=2e-6
    )


def test_log_likelihood_of_whole_and_partial_label_sets(enumerated):
    model, X, joint, allowed = enumerated
    np.testing.assert_allclose(model.log_likelihood(X[[0] * 32], SETS), np.log(joint[0]), atol=1e-5)
    np.testing.assert_allclose(model.log_likelihood(X, KNOWN), np.log(allowed.sum(1)), atol=1e-5)


def test_samples_and_likeliest_sets(enumerated):
    model, X, _, allowed = enumerated
    conditional = allowed / allowed.sum(1)[:, None]
    for samples, expected in zip(model.sample_labels(X, 30_000, KNOWN), conditional, strict=True):
        np.testing.assert_allclose(frequencies(samples, SETS), expected, atol=0.01)
    sets, probabilities = model.most_probable_sets(X, 10, KNOWN)
    np.testing.assert_allclose(probabilities, np.sort(conditional)[:, :-11:-1], atol=1e-6)
    np.testing.assert_array_equal(sets[1], SETS[np.argsort(-conditional[1])[:10]])


def expected_f1(sets, probabilities):
    sizes = sets.sum(1)[:, None] + sets.sum(1)
    return np.where(sizes, 2 * sets @ sets.T / np.maximum(sizes, 1), 1) @ probabilities


def test_each_decoder_returns_the_best_set_for_its_objective(enumerated):
    model, X, joint, _ = enumerated
    np.testing.assert_array_equal(model.predict(X, objective="subset_accuracy"), SETS[joint.argmax(1)])
    best = [expected_f1(SETS, row).argmax() for row in joint]
    np.testing.assert_array_equal(model.predict(X, objective="example_f1"), SETS[best])
    with pytest.raises(ValueError, match="example_f1"):
        model.predict(X, objective="f1")


@pytest.mark.parametrize("labels", [1, 2, 9])
@pytest.mark.parametrize("rarity", [0.3, 2, 12])
def test_the_f1_decoder_against_every_set(labels, rarity):
    rng, sets = np.random.default_rng(labels), all_states(labels)
    for _ in range(20):
        weights, on = rng.dirichlet(np.full(6, 0.5)), rng.beta(0.3, rarity, (labels, 6))
        values = expected_f1(sets, np.where(sets[:, :, None], on, 1 - on).prod(1) @ weights)
        found = (sets == best_for_f1(weights, on)).all(1)
        assert values[found].item() == pytest.approx(values.max(), abs=1e-8)


def test_the_f1_decoder_against_the_distribution_of_sizes_with_many_labels():
    rng, sizes = np.random.default_rng(0), np.arange(1, 61)
    for _ in range(5):
        weights, on = rng.dirichlet(np.ones(3)), rng.beta(0.3, 2, (60, 3))
        with_size = np.zeros((60, 60))
        for state, label in np.ndindex(3, 60):
            others = reduce(np.convolve, ([1 - p, p] for p in np.delete(on[:, state], label)))
            with_size[label] += weights[state] * on[label, state] * others
        gains = with_size @ (2 / (sizes[:, None] + sizes))
        size = max(sizes, key=lambda k: np.sort(gains[:, k - 1])[-k:].sum())
        assert set(np.flatnonzero(best_for_f1(weights, on))) == set(np.argsort(gains[:, size - 1])[-size:])


@pytest.mark.parametrize("seed", range(3))
def test_the_search_for_sets_is_exact_where_a_narrow_beam_is_not_enough(seed):
    rng = np.random.default_rng(seed)
    weights, on, sets = rng.dirichlet(np.ones(30)), rng.beta(2, 2, (12, 30)), all_states(12)
    expected = np.where(sets[:, :, None], on, 1 - on).prod(1) @ weights
    found, probabilities = likeliest_sets(weights, on, 20)
    np.testing.assert_array_equal(found, sets[np.argsort(-expected)[:20]])
    np.testing.assert_allclose(probabilities, np.sort(expected)[:-21:-1])


@pytest.mark.parametrize(("labels", "states", "spread"), [(1, 1, 1), (5, 7, 1), (37, 70, 3), (400, 130, 30)])
def test_compiled_expectations_are_the_gradient_of_the_log_sum(labels, states, spread):
    generator = torch.Generator().manual_seed(0)
    fields = (spread * torch.randn(6, states + labels, generator=generator)).requires_grad_()
    coupling = (spread * torch.randn(labels, states, generator=generator)).clamp(-10, 10).requires_grad_()
    known = torch.tensor([0, 1, np.nan], dtype=torch.float32)[
        torch.randint(3, (6, labels), generator=generator)
    ]
    known[0], known[1] = np.nan, 1
    mixture = label_mixture(fields.double(), coupling.double())
    log_sums = mixture.log_weights(mixture.known(known)).logsumexp(1)
    log_sums.sum().backward()
    for ops in (CompiledOps(CPU), Ops(CPU)):
        into = torch.zeros(labels, states)
        expected, log_masses = expectations(ops, fields.detach(), coupling.detach(), known, into, 2.0)
        torch.testing.assert_close(log_masses.double(), log_sums, rtol=1e-5, atol=1e-4)
        torch.testing.assert_close((expected, into / 2), (fields.grad, coupling.grad), rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize(("rows", "width", "columns"), [(1, 1, 1), (7, 5, 16), (33, 70, 65), (50, 40, 281)])
def test_skipping_inactive_units_changes_no_product(rows, width, columns):
    generator = torch.Generator().manual_seed(0)
    units, matrix, bias, delta = (
        torch.randn(shape, generator=generator)
        for shape in ((rows, width), (width, columns), (columns,), (rows, columns))
    )
    units.relu_()[1:2] = units[:, 2:3] = 0
    stored_zeros = sp.csr_matrix(units.numpy() + 1)
    stored_zeros.data -= 1
    results = []
    for ops in (CompiledOps(CPU), Ops(CPU)):
        into, batch = matrix.clone(), ops.take(stored_zeros, np.arange(rows))
        results.append(
            [
                ops.above_relu(units, (matrix, bias), 0.6),
                ops.backward_through_relu(units, matrix, delta, into, 1 / rows, 0.6),
                into,
                ops.affine(batch, matrix, bias),
                ops.add_outer_(matrix.clone(), batch, delta, -0.3),
            ]
        )
    torch.testing.assert_close(*results, rtol=1e-4, atol=1e-4)


@both_paths
@pytest.mark.parametrize("rate", [0.25, 0.6])
def test_training_steps_match_autograd_and_torchs_adamw(ops, rate):
    weights, X = Weights((12, 9, 5), (0, 0), CPU), ops.tensor(make_problem(rows=20)[0])
    weights.flat.normal_(generator=torch.Generator().manual_seed(0))
    (A, a), (B, b) = ([part.clone().requires_grad_() for part in layer] for layer in weights.layers)
    groups = [{"params": [A, B], "weight_decay": 0.3}, {"params": [a]}, {"params": [b], "lr": 0.04}]
    ours, theirs = AdamW(ops, weights, 0.01, 0.3, 4), torch.optim.AdamW(groups, lr=0.01, weight_decay=0.0)
    for seed in range(4):
        inputs, out = forward(ops, weights.layers, X, ReLU(rate, np.random.default_rng(seed)))
        backpropagate(ops, weights.layers, inputs, out, ours.gradient.layers, 1 / len(X), ReLU(rate))
        active, mask = torch.relu(X @ A + a), inputs[1] > 0
        assert 0.8 - rate < mask.sum() / (active > 0).sum() < 1.15 - rate
        theirs.zero_grad()
        (((active * mask / (1 - rate)) @ B + b).square().sum() / 2 / len(X)).backward()
        ours.step(), theirs.step()
    torch.testing.assert_close(weights.flat, torch.cat([part.detach().flatten() for part in (A, B, a, b)]))


@pytest.mark.parametrize(
    "model",
    [
        nb.ExactNCEM(n_members=1, input_dropout=0.0),
        nb.MLP(n_members=1, input_dropout=0.0),
        nb.NCEM((50,), 20),
        nb.CRBM(20),
    ],
    ids=str,
)
def test_known_labels_tell_about_a_twin_that_the_features_do_not(model):
    rng = np.random.default_rng(0)
    X, Y = rng.normal(size=(900, 4)), np.repeat(rng.random((900, 2)) < 0.3, 2, axis=1).astype(float)
    known = np.where([True, False, True, False], Y[700:], np.nan)
    model.set_params(random_state=0).fit(X[:700], Y[:700])
    informed, hidden = model.predict_proba(X[700:], known=known), np.where(np.isnan(known), Y[700:], np.nan)
    assert pooled_aupr(hidden, model.predict_proba(X[700:])) < 0.5 and pooled_aupr(hidden, informed) > 0.95
    np.testing.assert_array_equal(informed[:, ::2], known[:, ::2])
    for wrong in (known[1:], known[:, 1:], known * 2):
        with pytest.raises(ValueError, match="known"):
            model.predict_proba(X[700:], known=wrong)


def test_the_second_stage_leaves_blind_predictions_alone():
    X, Y = make_problem()
    with_stage, without = (
        nb.MLP((8,), second_stage=flag, stop_epoch=2, n_members=2, random_state=0) for flag in (True, False)
    )
    np.testing.assert_array_equal(with_stage.fit(X, Y).predict_proba(X), without.fit(X, Y).predict_proba(X))


def test_prediction_needs_little_more_memory_than_its_result():
    X, Y = make_documents(labels=30)
    model = nb.ExactNCEM((64,), 256, n_members=1, stop_epoch=1, random_state=0).fit(X, Y)
    many = sp.csr_matrix(X)[np.arange(30_000) % len(X)]
    tracemalloc.start()
    scores = model.predict_proba(many)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * scores.nbytes  # the fields of all rows at once would take 4.8 times


@pytest.mark.parametrize("make", [make_problem, make_documents])
def test_kernel_ridge_matches_scikit_learn_and_its_landmarks_approach_it(make):
    X, Y = make(rows=300)
    oracle = KernelRidge(alpha=0.5, kernel="rbf", gamma=0.7 / X[:250].var(0).sum()).fit(
        X[:250], Y[:250] - Y[:250].mean(0)
    )
    expected = oracle.predict(X[250:]) + Y[:250].mean(0)
    errors = [
        np.abs(
            nb.KernelRidge(**settings, random_state=0).fit(X[:250], Y[:250]).decision_function(X[250:])
            - expected
        ).mean()
        for settings in ({}, *({"max_exact_rows": 1, "n_landmarks": count} for count in (250, 120, 20)))
    ]
    assert errors[0] < 1e-5 and errors[1] < 1e-3 and errors == sorted(errors)
