import baycomp
import numpy as np
import pytest

from ncem_bench.stats import bayes
from ncem_bench.stats.significance import difference_over_folds


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("repeats", [1, 3])
def test_the_correlated_t_test_agrees_with_baycomp(seed, repeats):
    first, second = np.random.default_rng(seed).normal([[0.71], [0.7]], 0.02, (2, 5 * repeats))
    ours = bayes.correlated_t_test(difference_over_folds(first, second, 1 / 4), 0.01)
    np.testing.assert_allclose(ours, baycomp.two_on_single(first, second, rope=0.01, runs=repeats), atol=1e-8)


@pytest.mark.parametrize("seed", range(3))
def test_the_signed_rank_test_agrees_with_baycomp(seed):
    first, second = np.random.default_rng(seed).normal([[0.706], [0.7]], 0.012, (2, 12))
    expected = baycomp.two_on_multiple(first, second, rope=0.01, nsamples=20_000, random_state=0)
    np.testing.assert_allclose(bayes.signed_rank_test(first - second, 0.01), expected, atol=0.02)


def test_identical_scores_are_equivalent():
    same = np.full(6, 0.5)
    np.testing.assert_allclose(
        bayes.correlated_t_test(difference_over_folds(same, same), 0.01), [0, 1, 0], atol=1e-9
    )
    np.testing.assert_allclose(bayes.signed_rank_test(same - same, 0.01), [0, 1, 0])
