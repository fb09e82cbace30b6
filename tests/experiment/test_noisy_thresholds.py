"""Under imperfect labels, every method's threshold allows for the noise."""

import os
from pathlib import Path

import numpy as np
import pytest
from project import Project

from ncem_bench.model_selection.decision_rules import choose_threshold
from ncem_bench.model_selection.noisy_thresholds import probable_labels
from ncem_bench.models.label_noise import NoiseRates

MIRROR = os.environ.get("NCEM_MIRROR")


@pytest.mark.parametrize("rates", [(0.35, 0), (0, 0.6), (0.2, 0.2)])
@pytest.mark.parametrize("rule", ["micro_f1", "hamming_loss"])
def test_the_threshold_is_nearly_that_of_the_true_labels_on_any_scale(rates, rule):
    rng = np.random.default_rng(0)
    chances = rng.beta(0.4, 1.5, (20_000, 5))
    truth = rng.random(chances.shape) < chances
    observed = (truth ^ (rng.random(truth.shape) < np.where(truth, rates[1], rates[0]))).astype(float)
    observed[::7, 0] = np.nan
    margins = 100 * chances - 40
    probable = probable_labels(observed, margins, NoiseRates(*rates))
    np.testing.assert_array_equal(np.isnan(probable), np.isnan(observed))
    assert choose_threshold(probable, margins, rule) == pytest.approx(
        choose_threshold(truth, margins, rule), abs=5
    )


@pytest.mark.skipif(not MIRROR, reason="set NCEM_MIRROR to a folder with the Mulan files")
def test_baselines_and_a_users_method_no_longer_predict_every_label_of_scene(tmp_path):
    project = Project(tmp_path, datasets=["scene"], methods=["br-logistic", "kernel-ridge", "mine"], seed=1)
    project.config |= {
        "folds": 5,
        "only_folds": [0],
        "validation_rows": 250,
        "mirror": str(Path(MIRROR).resolve()),
    }
    project.config["conditions"] = {"candidates": [3]}
    project.config["method_definitions"] = {
        "mine": {"estimator": "sklearn.linear_model.Ridge", "params": {"alpha": 1000}}
    }
    rows = project.run().conditions
    assert rows.micro_f1.min() > 0.5
    assert set(rows.threshold_rule) == {"corrected"}
