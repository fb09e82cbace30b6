"""Calibration, and the choice of a blend's weights."""

import numpy as np
import pytest
from scipy.special import expit

from ncem_bench.metrics import average_precision
from ncem_bench.model_selection.blending import Blend, Calibration


def problem(rows, seed=0):
    rng = np.random.default_rng(seed)
    logits = 2 * rng.normal(size=(rows, 10)) - 2
    return rng, logits, (rng.random(logits.shape) < expit(logits)).astype(float)


@pytest.mark.parametrize(
    ("distort", "probabilistic"),
    [(lambda z: expit(3 * z), True), (lambda z: 1e6 * z + 1e9, False), (np.exp, False), (np.cbrt, False)],
)
def test_any_rising_distortion_is_undone_and_no_ranking_changes(distort, probabilistic):
    _, logits, Y = problem(4000)
    found = Calibration.fit(Y[:2000], distort(logits[:2000]), probabilistic)(distort(logits[2000:]))
    assert np.abs(found - expit(logits[2000:])).mean() < 0.02
    np.testing.assert_array_equal(found.argsort(1), logits[2000:].argsort(1))


def test_members_that_err_differently_share_the_weight_and_noise_gets_little():
    rng, logits, Y = problem(6000)
    noisy = [logits + 1.5 * rng.normal(size=Y.shape) for _ in range(2)]
    members = [expit(noisy[0]), 1000 * noisy[1], rng.random(Y.shape)]
    blend, _ = Blend.fit(
        Y[:3000], [each[:3000] for each in members], [True, False, True], average_precision, 0
    )
    assert blend.weights.sum() == pytest.approx(1) and blend.weights[:2].min() > 0.3
    best = max(average_precision(Y[3000:], each[3000:]) for each in members)
    assert average_precision(Y[3000:], blend.combine([each[3000:] for each in members])) > best + 0.02


def test_its_validation_scores_gain_nothing_from_choosing_among_noise():
    gains = []
    for seed in range(8):
        rng, _, Y = problem(60, seed)
        members = list(rng.random((12, *Y.shape)))
        _, unseen = Blend.fit(Y, members, [True] * 12, average_precision, seed)
        gains.append(average_precision(Y, unseen) - np.mean([average_precision(Y, each) for each in members]))
    assert np.mean(gains) < 0.02


def test_constant_scores_and_missing_labels_break_nothing():
    _, logits, Y = problem(100)
    Y[::3, 0] = np.nan
    members = [np.zeros(Y.shape), (logits > 0).astype(float), logits]
    blend, unseen = Blend.fit(Y, members, [True, True, False], average_precision, 0)
    assert (
        np.isfinite(unseen).all()
        and np.isfinite(blend.combine([each + 1e-9 for each in members[:1]] * 3)).all()
    )
