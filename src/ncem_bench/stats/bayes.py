"""Bayesian comparisons with a region of practical equivalence (Benavoli, Corani, Demsar and Zaffalon, JMLR 2017).

Each returns the probabilities that a difference lies above, within and below the region from -rope to rope.
"""

from functools import cache

import numpy as np
from scipy import special

from ncem_bench.stats.significance import TIE_TOLERANCE, Difference, Floats

_SAMPLES = 20_000
# The weight of one imagined data set on which the methods are equal.
_PRIOR = 0.5


def correlated_t_test(difference: Difference, rope: Floats | float) -> Floats:
    """On one data set. Under the matching prior, the posterior is the distribution of the corrected t-test."""
    scale = np.maximum(difference.standard_error, np.maximum(TIE_TOLERANCE * difference.tolerance, 1e-300))
    above, below = (
        special.stdtr(difference.freedom, (sign * difference.mean - rope - difference.tolerance) / scale)
        for sign in (1, -1)
    )
    return np.stack([above, np.maximum(1 - above - below, 0), below], axis=-1)


def signed_rank_test(differences: Floats, rope: float) -> Floats:
    """Across data sets: how often each of the three outcomes is the likeliest under the posterior."""
    values = np.append(0.0, differences)
    sums, weights = values[:, None] + values, _posterior_weights(len(differences))
    above, below = (
        ((weights @ np.heaviside(sign * sums - 2 * rope, 0.5)) * weights).sum(1) for sign in (1, -1)
    )
    shares = np.stack([above, 1 - above - below, below])
    likeliest = shares >= shares.max(0) - TIE_TOLERANCE
    return (likeliest / likeliest.sum(0)).mean(1)


@cache
def _posterior_weights(n_datasets: int) -> Floats:
    return np.random.default_rng(0).dirichlet([_PRIOR, *[1.0] * n_datasets], _SAMPLES)
