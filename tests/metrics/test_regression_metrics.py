"""The metrics of continuous targets, against scikit-learn and plain loops."""

from itertools import permutations

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as theirs

from ncem_bench.metrics import arrmse, arrmse_mulan, energy_score, mae, r2, rmse

RNG = np.random.default_rng(0)
Y, TRAIN = (RNG.normal([0, 50, 1e6], [1, 10, 1e3], (rows, 3)) for rows in (30, 80))
PREDICTIONS = Y + RNG.normal(0, [1, 3, 2e3], Y.shape)


@pytest.mark.parametrize("missing", [0, 0.3])
def test_each_is_the_mean_over_targets_of_its_known_rows(missing):
    known = np.random.default_rng(1).random(Y.shape) >= missing
    columns = [(y[rows], p[rows]) for y, p, rows in zip(Y.T, PREDICTIONS.T, known.T, strict=True)]
    given = np.where(known, Y, np.nan)
    for ours, other in (
        (rmse, theirs.root_mean_squared_error),
        (mae, theirs.mean_absolute_error),
        (r2, theirs.r2_score),
    ):
        assert ours(given, PREDICTIONS) == pytest.approx(np.mean([other(*pair) for pair in columns]))
    ratios = [
        sum((y - p) ** 2) / sum((y - mean) ** 2) for (y, p), mean in zip(columns, TRAIN.mean(0), strict=True)
    ]
    assert arrmse_mulan(given, PREDICTIONS, TRAIN) == pytest.approx(np.sqrt(ratios).mean())
    errors = [theirs.root_mean_squared_error(*pair) for pair in columns]
    assert arrmse(given, PREDICTIONS, TRAIN) == pytest.approx(np.mean(errors / TRAIN.std(0)))


def test_a_constant_target_is_left_out_of_the_relative_metrics():
    def wider(values, constant=0.1):
        return np.concatenate([values, np.full((*values.shape[:-1], 1), constant)], axis=-1)

    samples = PREDICTIONS[:, None] + np.arange(3)[:, None]
    assert arrmse(wider(Y), wider(PREDICTIONS, 0.2), wider(TRAIN)) == arrmse(Y, PREDICTIONS, TRAIN)
    assert r2(wider(Y), wider(PREDICTIONS, 0.2)) == r2(Y, PREDICTIONS)
    assert energy_score(wider(Y), wider(samples), wider(TRAIN)) == energy_score(Y, samples, TRAIN)


def test_the_energy_score_counts_distinct_pairs_of_standardised_samples():
    samples = PREDICTIONS[:, None] + np.random.default_rng(2).normal(0, TRAIN.std(0), (30, 4, 3))
    expected = [
        np.mean([np.linalg.norm(each - truth) for each in drawn])
        - np.mean([np.linalg.norm(one - other) for one, other in permutations(drawn, 2)]) / 2
        for truth, drawn in zip(Y / TRAIN.std(0), samples / TRAIN.std(0), strict=True)
    ]
    assert energy_score(Y, samples, TRAIN) == pytest.approx(np.mean(expected) / np.sqrt(3))


def test_with_one_known_target_it_is_the_crps():
    samples = np.random.default_rng(3).normal(size=(1, 3000, 2))
    crps = 0.7 * (2 * stats.norm.cdf(0.7) - 1) + 2 * stats.norm.pdf(0.7) - 1 / np.sqrt(np.pi)
    assert energy_score([[0.7, np.nan]], samples, [[-1, -1], [1, 1]]) == pytest.approx(crps, abs=0.02)
