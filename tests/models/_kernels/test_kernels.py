"""Each compiled operation against its equation in plain torch."""

import os
import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from scipy import stats

from ncem_bench.models._kernels import jit
from ncem_bench.models._nn.compiled_ops import CompiledOps
from ncem_bench.models._nn.ops import Ops

CPU = torch.device("cpu")
FAST, PLAIN = CompiledOps(CPU), Ops(CPU)
# Around the edges of the tiles: 6 rows, 16 to 128 columns, and panels 512 deep.
SHAPES = [
    (1, 1, 1),
    (5, 3, 15),
    (6, 16, 16),
    (7, 17, 17),
    (13, 40, 33),
    (12, 513, 65),
    (25, 30, 161),
    (3, 1030, 50),
]


def normal(*shape, seed=0):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(seed))


def assert_close(ours, theirs):
    torch.testing.assert_close(ours, theirs, rtol=1e-4, atol=2e-4)


@pytest.mark.parametrize(("rows", "depth", "columns"), SHAPES)
@pytest.mark.parametrize("sparse", [False, True])
def test_products(rows, depth, columns, sparse):
    a = (normal(rows + 2, depth) * (normal(rows + 2, depth, seed=1) > 0.5)).numpy()
    taken = np.arange(rows)[::-1].copy()
    b, bias, delta = normal(depth, columns, seed=2), normal(columns, seed=3), normal(rows, columns, seed=4)
    results = []
    for ops in (FAST, PLAIN):
        batch = ops.take(sp.csr_matrix(a) if sparse else a, taken)
        results.append(
            [
                ops.affine(batch, b, bias),
                ops.affine(batch, b.T.contiguous(), delta, transposed=True),
                ops.affine(ops.compress(ops.tensor(a[taken])), b, bias),
                ops.add_outer_(b.clone(), batch, delta, -0.3),
                ops.add_column_sums_(bias.clone(), delta, 0.7),
            ]
        )
    assert_close(*results)


def test_a_product_of_the_wrong_shape_is_refused_before_memory_is_touched():
    with pytest.raises(ValueError, match="shapes"):
        FAST.add_product_(torch.zeros(3, 4), torch.zeros(3, 5), torch.zeros(6, 4))


@pytest.mark.parametrize("size", [1, 16, 37])
def test_elementwise_steps(size):
    values, other = 12 * normal(3, size), normal(3, size, seed=1)
    results = []
    for ops in (FAST, PLAIN):
        logits, weights, velocity = values.clone(), values.flatten().clone(), other.flatten().clone()
        loss = ops.cross_entropy_(logits, (other > 0).float())
        ops.momentum_step_(weights, velocity, 2 * size, 0.01, 0.9)
        slope = ops.sigmoid_slope_(other.clone(), values.sigmoid())
        results.append([ops.sigmoid_(values.clone()), slope, torch.tensor(loss), logits, weights, velocity])
    assert_close(*results)


def test_sigmoid_keeps_its_relative_accuracy_for_rare_labels():
    logits = torch.linspace(-39, 15, 5001)
    torch.testing.assert_close(
        FAST.sigmoid_(logits.clone()).double(), logits.double().sigmoid(), rtol=2e-6, atol=0
    )


@pytest.mark.parametrize("ops", [FAST, PLAIN])
def test_bernoulli_draws_have_the_right_rates_and_are_independent(ops):
    rates = torch.tensor([0.0, 0.001, 0.1, 0.5, 0.5, 0.9, 1.0]).repeat(200_000, 1)
    first, second = ops.bernoulli(rates, 1).numpy(), ops.bernoulli(rates, 2).numpy()
    for drawn, rate in zip(first.T, rates[0].tolist(), strict=True):
        assert stats.binomtest(int(drawn.sum()), len(drawn), rate).pvalue > 1e-4
    for a, b in ((first[:, 3], first[:, 4]), (first[1:, 3], first[:-1, 3]), (first[:, 3], second[:, 3])):
        assert abs(np.corrcoef(a, b)[0, 1]) < 0.01
    assert len(ops.bernoulli(rates, 1, same_noise=True).unique(dim=0)) == 1


def test_reduced_precision_is_close_but_really_reduced():
    a, b, bias = normal(8, 64), normal(64, 8, seed=1), torch.zeros(8)
    error = (CompiledOps(CPU, "bfloat16").affine(a, b, bias) - FAST.affine(a, b, bias)).abs().max()
    assert 1e-4 < error < 0.3


def test_kernels_also_compile_for_a_processor_without_wide_vectors():
    script = """
import sys
import numpy as np
from ncem_bench.models._kernels import jit, lanes, products
a, b = (np.random.default_rng(0).random(shape, np.float32) for shape in ((7, 20), (37, 20)))
out = np.zeros((7, 37), np.float32)
products.add_product(out, a, b, True, 1.0)
assert lanes.WIDE == 16 and np.allclose(out, a @ b.T, rtol=1e-5)
assert jit._CACHE_FOLDER != sys.argv[1]
"""
    generic = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    assert (
        subprocess.run([sys.executable, "-c", script, jit._CACHE_FOLDER or ""], env=generic).returncode == 0
    )


def test_processors_that_differ_only_in_a_feature_have_their_own_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    folders = []
    for features in ("+avx2,+avx512f", "+avx2,-avx512f", "+avx2,+avx512f"):
        monkeypatch.setattr(jit, "CPU_FEATURES", features)
        folders.append(jit._cache_folder())
    assert folders[0] == folders[2] != folders[1]
