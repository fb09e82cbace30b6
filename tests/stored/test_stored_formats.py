"""Files written in each released format must still open. Add files here; never rewrite one."""

import json
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

from ncem_bench import load_model, save_model
from ncem_bench.experiment.scoring import Scoring
from ncem_bench.experiment.store import open_fit

HERE = Path(__file__).parent
SCORES = json.loads((HERE / "scores-v1.json").read_text())


@pytest.mark.parametrize("method", SCORES)
def test_a_version_1_model_gives_the_scores_that_it_gave_then_also_once_saved_again(method, tmp_path):
    old = load_model(HERE / f"{method}-v1.ncem")
    save_model(old, tmp_path / "new.ncem")
    for model in (old, load_model(tmp_path / "new.ncem")):
        known = [[1, np.nan], [np.nan, np.nan]] if model.takes_known_labels else None
        assert model.label_names == ["sea", "sky"]
        np.testing.assert_allclose(model.decision_function(np.eye(3)[:2], known), SCORES[method], atol=1e-4)


def test_a_version_1_fit_can_be_scored():
    arrays, record = open_fit(HERE / "fit-v1.npz")
    assert set(arrays) == {"rows", "scores", "revealed", "informed"}
    Y = np.zeros((arrays["rows"].max() + 1, 2), dtype=int)
    Y[arrays["rows"]] = arrays["revealed"]
    expected = f1_score(arrays["revealed"], arrays["scores"] >= record["threshold"], average="micro")
    scoring = Scoring("micro_f1", ())
    assert scoring.row(scoring.scored(Y, Y, arrays, record), record)["micro_f1"] == pytest.approx(expected)


@pytest.mark.parametrize(
    "path",
    [
        "report.files.read_table",
        "experiment.sparsify.Sparsify",
        "experiment.search.ValidationSearch",
        "experiment.threshold.TunedThreshold",
        "metrics.average_precision",
        "models.energy.NCEM",
        "models.ecc.ECC",
        "stats.rank",
    ],
)
def test_a_released_import_still_works(path):
    module, _, name = f"ncem_bench.{path}".rpartition(".")
    assert callable(getattr(import_module(module), name))


@pytest.mark.parametrize("name", ["pipeline", "frame"])
def test_a_version_1_model_saved_from_python_opens_whole(name):
    then = json.loads((HERE / "python-models-v1.json").read_text())
    X = pd.DataFrame(then["X"], columns=list("abc")) if name == "frame" else np.array(then["X"])
    np.testing.assert_allclose(
        load_model(HERE / f"{name}-v1.model").predict_proba(X), then["scores"][name], atol=1e-4
    )
