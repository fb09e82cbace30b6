"""Model files: what they hold, and what they refuse."""

import io
import json
import pickle

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from toy import make_problem

import ncem_bench as nb
from ncem_bench.saving import states


def test_a_pipeline_is_saved_but_a_strangers_class_is_refused(tmp_path):
    X, Y = make_problem()
    model = make_pipeline(StandardScaler(), nb.TunedThreshold(nb.ECC(2))).fit(X, Y)
    nb.save_model(model, tmp_path / "model")
    np.testing.assert_array_equal(nb.load_model(tmp_path / "model").predict(X), model.predict(X))
    for unsaveable in (RandomForestClassifier(2).fit(X, Y), nb.ECC()):
        with pytest.raises(ValueError):
            nb.save_model(unsaveable, tmp_path / "other")
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


class Trap:
    def __reduce__(self):
        return open, ("sprung", "w")


def test_a_model_file_runs_no_code_and_damage_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nb.save_model(nb.BRLogistic().fit(*make_problem()), "good")
    good, parts = (tmp_path / "good").read_bytes(), dict(np.load("good"))

    def changed(description=None, **arrays):
        text = json.dumps(json.loads(parts["description"].tobytes()) | (description or {}))
        stream = io.BytesIO()
        np.savez(stream, **parts | arrays | {"description": np.frombuffer(text.encode(), np.uint8)})
        return stream.getvalue()

    widest = max((name for name in parts if name != "description"), key=lambda name: parts[name].size)
    files = {
        "not a model": pickle.dumps(Trap()),
        "damaged": good[: len(good) // 2],
        "allow_pickle": changed(arr_0=np.array([Trap()])),
        "may not hold": changed({"model": {"class": "Popen", "state": {}}}),
        "newer": changed({"format": 3}),
        "fit together": changed(**{widest: parts[widest][:2]}),
    }
    for words, content in files.items():
        (tmp_path / "bad").write_bytes(content)
        with pytest.raises(ValueError, match=words):
            nb.load_model("bad")
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    "name", [name for name in nb.__all__ if name[0].isupper() and name != "TorchClassifier"]
)
def test_the_listed_state_is_all_that_fitting_leaves(name, tmp_path):
    model = getattr(nb, name)(*[nb.BRLogistic()] * (name in ("TunedThreshold", "ValidationSearch")))
    model.set_params(**{key: 2 for key in ("max_epochs", "pretrain_epochs") if key in model.get_params()})
    nb.save_model(model.fit(*make_problem(rows=40)), tmp_path / "model")
    assert set(vars(nb.load_model(tmp_path / "model"))) == set(vars(model))


def test_renaming_or_adding_an_attribute_changes_no_file(tmp_path, monkeypatch):
    def description():
        nb.save_model(model, tmp_path / "model")
        return np.load(tmp_path / "model")["description"].tobytes()

    model = nb.BRLogistic().fit(*make_problem())
    before = description()
    model.regressions_, model.scratch_ = vars(model).pop("links_"), object()
    monkeypatch.setitem(states.CLASSES["BRLogistic"].attributes, "links", "regressions_")
    assert description() == before
    assert nb.load_model(tmp_path / "model").regressions_.intercepts.shape == (5,)
