"""A blend in an experiment on text, and the same methods as model files."""

import json

import numpy as np
import pandas as pd
import pytest
from posts import make_posts
from project import Project
from sklearn.metrics import f1_score

from ncem_bench import load_predictions


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    definition = {"path": "train.csv", "test_path": "test.csv", "labels": {"column": "tags"}}
    project = Project(
        tmp_path_factory.mktemp("posts"),
        datasets=["posts"],
        dataset_definitions={"posts": definition | {"text": ["body"], "id_column": "id"}},
        methods=["br-logistic", "trees", "own"],
        method_definitions={
            "trees": {"estimator": "sklearn.ensemble.ExtraTreesClassifier", "params": {"n_estimators": 10}},
            "own": {"estimator": "mine.Centroids"},
            "mix": {"blend": ["br-logistic", "trees"]},
        },
        metrics=["average_precision", "macro_f1"],
        decide_for="macro_f1",
    )
    (project.folder / "mine.py").write_text(
        "import pathlib\nfrom sklearn.base import BaseEstimator\npathlib.Path('imported').touch()\n"
        "class Centroids(BaseEstimator):\n"
        "    def fit(self, X, Y):\n        self.means_ = X.T @ (Y - Y.mean(0))\n        return self\n"
        "    def decision_function(self, X):\n        return X @ self.means_\n"
    )
    posts = make_posts(300)
    posts[:200].to_csv(project.folder / "train.csv", index=False)
    posts[200:].to_csv(project.folder / "test.csv", index=False)
    posts[200:][["body", "id"]].to_parquet(project.folder / "new.parquet")
    project.run()
    project.config["methods"].append("mix")
    project.trained = project.trained_by(report=True)
    return project


def train(project, method, *words):
    return project.ncem("train", "--config", "my config.yaml", "--method", method, "-o", "model", *words)


def test_a_blend_trains_nothing_and_costs_what_its_members_do(project):
    assert project.trained == {("posts", "mix")}
    rows = project.table("folds").set_index("method")
    weights = json.loads(rows.params["mix"])["weights"]
    assert list(weights) == ["br-logistic", "trees"] and sum(weights.values()) == pytest.approx(1)
    assert rows.fit_seconds["mix"] >= rows.fit_seconds[list(weights)].sum() - 0.01
    assert rows.average_precision["mix"] > rows.average_precision[list(weights)].max() - 0.02
    assert "weights and cost" in (project.folder / "results" / "mine" / "report.html").read_text()


@pytest.mark.parametrize("method", ["mix", "trees"])
def test_a_shipped_model_is_the_experiments(project, method):
    assert "macro_f1" in train(project, method, "--keep-split")
    project.ncem("predict", "model", "new.parquet", "--tags", "-o", "out.csv")
    project.ncem("evaluate", "model", "test.csv", "-o", "quality.csv")
    out, posts = pd.read_csv(project.folder / "out.csv", dtype={"id": str}), make_posts(300)[200:]
    assert (out.columns[0], out.columns[-1], out.id.tolist()) == ("id", "predicted_labels", posts.id.tolist())
    stored = load_predictions(project.folder / "results" / "mine", "posts", method, fold=0)
    np.testing.assert_allclose(out.filter(like="_score"), stored.scores, atol=1e-5)
    truth, tagged = posts.tags.str.get_dummies(), out.predicted_labels.str.get_dummies()
    pd.testing.assert_frame_equal(tagged, out[list(truth)])
    quality = pd.read_csv(project.folder / "quality.csv", index_col="metric").value
    reported = project.table("folds").set_index("method").macro_f1[method]
    assert [quality["macro_f1"], reported] == pytest.approx(
        [f1_score(truth, tagged, average="macro")] * 2, abs=1e-5
    )
    assert quality["f1[sea]"] == pytest.approx(f1_score(truth.sea, tagged.sea), abs=1e-5)


def test_the_best_method_is_the_leader_of_the_results(project):
    ranks = project.table("folds").set_index("method")[["average_precision", "macro_f1"]].rank().sum(axis=1)
    said = train(project, "best")
    assert any(f"The leader on posts is {name}." in said for name in ranks.index[ranks == ranks.max()])
    assert "on 300 rows" in said and "test file is trained on too" in said


def test_a_users_class_is_not_even_imported_without_their_trust(project):
    train(project, "own")
    (project.folder / "imported").unlink()
    assert "--trust mine.Centroids" in project.ncem("predict", "model", "test.csv", "-o", "out.csv", code=2)
    assert not (project.folder / "imported").exists()
    project.ncem("predict", "model", "test.csv", "-o", "out.csv", "--trust", "mine.Centroids")
