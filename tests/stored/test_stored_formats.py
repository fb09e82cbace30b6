"""Files written in each released format must still open. Add files here; never rewrite one."""

import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import f1_score

from ncem_bench import load_model
from ncem_bench.experiment.evaluate import score_fit
from ncem_bench.experiment.store import open_fit

HERE = Path(__file__).parent
SCORES = json.loads((HERE / "scores-v1.json").read_text())


@pytest.mark.parametrize("method", SCORES)
def test_a_version_1_model_gives_the_scores_that_it_gave_then(method):
    model = load_model(HERE / f"{method}-v1.ncem")
    known = [[1, np.nan], [np.nan, np.nan]] if model.takes_known_labels else None
    assert model.label_names == ["sea", "sky"]
    np.testing.assert_allclose(model.decision_function(np.eye(3)[:2], known), SCORES[method], atol=1e-4)


def test_a_version_1_fit_can_be_scored():
    arrays, record = open_fit(HERE / "fit-v1.npz")
    assert set(arrays) == {"rows", "scores", "revealed", "informed"}
    Y = arrays["revealed"].astype(int)
    expected = f1_score(Y, arrays["scores"] >= record["threshold"], average="micro")
    assert score_fit(Y, arrays["scores"], record)["micro_f1"] == pytest.approx(expected)
