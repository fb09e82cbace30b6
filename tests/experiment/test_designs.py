"""A given split, groups and the user's own folds, side by side in one experiment."""

import numpy as np
import pandas as pd
import pytest
from project import Project
from scipy import stats
from sklearn import metrics
from toy import make_problem

from ncem_bench import load_predictions
from ncem_bench.experiment.scoring.reporting import rebuild

X, Y = make_problem(rows=400, features=4, labels=3)
METRIC = "def hits(Y, scores):\n    return (Y * scores).mean()\n"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("designs")
    table = pd.concat([pd.DataFrame(X).add_prefix("x"), pd.DataFrame(Y).add_prefix("y")], axis=1)
    for name, rows in {"train": table[:150], "valid": table[150:200], "test": table[200:]}.items():
        rows.to_csv(folder / f"{name}.csv", index=False)
    table.assign(site=np.arange(400) // 200 * -8 + 10).to_csv(folder / "sites.csv", index=False)
    (folder / "mine.py").write_text(METRIC)
    labels = {"labels": ["y0", "y1", "y2"]}
    project = Project(
        folder,
        datasets=["given", "sites"],
        dataset_definitions={
            "given": {"path": "train.csv", "validation_path": "valid.csv", "test_path": "test.csv", **labels},
            "sites": {"path": "sites.csv", "fold_column": "site", **labels},
        },
        methods=["noisy", "ridge"],
        method_definitions={
            "noisy": {"estimator": "own.Noisy"},
            "ridge": {"estimator": "sklearn.linear_model.Ridge"},
        },
        metrics=["precision_at_1", "micro_f1", "hits"],
        metric_definitions={"hits": {"function": "mine.hits", "takes": "scores", "better": "higher"}},
        repeats=2,
        control="noisy",
    )
    project.run()
    rebuild(folder / "results/mine", "csv", "tables")
    return project


def predictions(project, dataset, method, fold=0, repeat=0):
    return load_predictions(project.folder / "results" / "mine", dataset, method, fold, repeat)


def test_each_data_set_has_its_own_folds(project):
    runs = (
        project.table("folds").query("method == 'ridge'")[["dataset", "repeat", "fold"]].to_numpy().tolist()
    )
    assert runs == [
        ["given", 0, 0],
        ["given", 1, 0],
        *(["sites", repeat, fold] for repeat in (0, 1) for fold in (0, 1)),
    ]
    first, second = (predictions(project, "given", "noisy", repeat=repeat) for repeat in (0, 1))
    assert first.rows.tolist() == second.rows.tolist() == list(range(200, 400))
    assert first.validation_rows.tolist() == list(range(150, 200)) and (first.scores != second.scores).all()
    assert predictions(project, "sites", "ridge").rows.min() == 200


def test_a_given_split_is_tested_by_a_bootstrap_and_says_so(project):
    def hits(method):
        tops = [predictions(project, "given", method, repeat=repeat).scores.argmax(1) for repeat in (0, 1)]
        return Y[np.arange(200, 400), tops].mean(0)

    tests = (
        project.table("ttests").query("metric == 'precision_at_1' and method == 'noisy'").set_index("dataset")
    )
    assert tests.test.tolist() == ["paired bootstrap over test rows", "Nadeau-Bengio corrected t-test"]
    assert tests.t["given"] == pytest.approx(stats.ttest_rel(hits("noisy"), hits("ridge")).statistic, rel=0.1)
    assert tests.p["sites"] == pytest.approx(2 * stats.t.sf(abs(tests.t["sites"]), 1))
    table = (project.folder / "results/mine/tables/micro_f1.md").read_text()
    assert "2 seeds on the given split (given)" in table and "bootstrap over test rows (given)" in table


def test_labels_csv_agrees_with_scikit_learn(project):
    row = project.table("folds").query("dataset == 'given' and method == 'ridge'").iloc[0]
    scores = predictions(project, "given", "ridge").scores
    labels = project.table("labels").query("dataset == 'given' and method == 'ridge'")
    expected = metrics.precision_recall_fscore_support(Y[200:], scores >= row.threshold)
    np.testing.assert_allclose(labels[["precision", "recall", "f1", "support"]].T, expected)
    assert project.table("labels").query("dataset == 'sites'").support.tolist() == 2 * Y.sum(0).tolist()


def test_it_can_be_verified_reused_without_predictions_and_rescored(project, tmp_path):
    assert "0 disagree" in project.ncem("verify", "results/mine", "--sample", "12")
    project.ncem("reference", "refresh", "results/mine", str(tmp_path / "kept"))
    before = {name: project.table(name) for name in ("ttests", "labels")}
    (project.folder / "results" / "fits").rename(project.folder / "away")
    project.config["reuse"] = [str(tmp_path / "kept")]
    assert project.trained_by() == set()
    rebuild(project.folder / "results/mine", "csv")
    for name, table in before.items():
        pd.testing.assert_frame_equal(project.table(name), table)
    (project.folder / "mine.py").write_text(METRIC.replace("mean", "sum"))
    project.run()
    assert "lack hits" in project.output
