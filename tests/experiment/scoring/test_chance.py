"""chance.csv, against scikit-learn's dummy predictors and plain arithmetic."""

from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from project import Project, write_csv
from scipy import sparse
from sklearn.dummy import DummyRegressor
from sklearn.metrics import (
    f1_score,
    label_ranking_average_precision_score,
    mean_absolute_error,
)

from ncem_bench import load_predictions
from ncem_bench.data.dataset import Dataset
from ncem_bench.experiment.plan.data import DataPlan
from ncem_bench.experiment.plan.folds import Splits
from ncem_bench.experiment.plan.measures import Measures
from ncem_bench.experiment.scoring.chance import score_chance
from ncem_bench.experiment.scoring.reporting import load_report
from ncem_bench.report.contents import Report

PICKY = """
def picky(Y, scores):
    if (scores == scores[0]).all():
        raise ValueError("constant scores")
    return 1.0
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    project = Project(
        tmp_path_factory.mktemp("chance"),
        metrics=["average_precision", "picky"],
        metric_definitions={"picky": {"function": "judge.picky", "takes": "scores", "better": "higher"}},
        conditions={"flips": [0.999], "positives": [3]},
    )
    (project.folder / "judge.py").write_text(PICKY)
    project.run()
    return project


def train_and_test(project, fold, columns):
    Y = pd.read_csv(project.folder / "my data.csv")[columns].to_numpy()
    test = load_predictions(project.folder / "results/mine", "table", project.config["methods"][0], fold).rows
    return np.delete(Y, test, axis=0), Y[test]


def test_it_predicts_the_frequencies_of_the_labels_that_a_fit_may_see(study):
    chance = study.table("chance").set_index(["condition", "fold"])
    for fold in range(3):
        train, test = train_and_test(study, fold, ["y0", "y1", "y2"])
        frequencies = train.mean(0)
        row = chance.loc["", fold]
        assert row["brier"] == pytest.approx(((test - frequencies) ** 2).mean())
        ranked = test[test.any(1) & ~test.all(1)]
        precision = label_ranking_average_precision_score(ranked, np.tile(frequencies, (len(ranked), 1)))
        assert row["average_precision"] == pytest.approx(precision)
        best = max(frequencies, key=lambda cut: micro_f1(train, frequencies >= cut))
        assert row["micro_f1"] == pytest.approx(micro_f1(test, frequencies >= best))
        # Nearly every label is flipped in one condition. In the other all positives are kept, and no negative.
        flipped = ((test - (1 - frequencies)) ** 2).mean()
        assert chance.loc[("flips", fold), "brier"] == pytest.approx(flipped, abs=0.005)
        assert chance.loc[("positives", fold), "brier"] == pytest.approx(row["brier"])


def micro_f1(Y, answer):
    return f1_score(Y, np.tile(answer, (len(Y), 1)), average="micro")


def test_it_is_shown_but_is_in_no_other_file_and_no_ranking(study):
    assert set(study.table("folds")["method"]) == set(study.table("conditions")["method"]) == {"noisy"}
    assert study.table("chance")["picky"].isna().all()
    report = load_report(study.folder / "results/mine")
    assert set(report.csv_files["ranks"]["method"]) == {"noisy"}
    tables = {table.name: table for table in report.tables}
    clean = study.table("chance").query("condition == ''")["average_precision"].mean()
    assert tables["leaderboard"].rows[-1][:3] == ["Label frequencies", f"{clean:.3f}", "n/a"]
    flipped = study.table("chance").query("condition == 'flips'")["average_precision"].mean()
    assert [row[-1].text for row in tables["flips_average_precision"].rows] == [
        f"{clean:.3f}",
        f"{flipped:.3f}",
    ]


def test_a_folder_gets_its_chance_and_audit_again_from_the_same_data_and_from_no_other(study, monkeypatch):
    monkeypatch.setattr(Report, "figure_files", lambda *_: defaultdict(lambda: (b"", "")))  # Drawing is slow.
    folder = study.folder / "results/mine"
    before = {name: (folder / name).read_bytes() for name in ("chance.csv", "audit.csv", "folds.csv")}
    (folder / "chance.csv").unlink()
    (folder / "audit.csv").unlink()
    study.ncem("reference", "rebuild", "--from-data", "results/mine")
    assert {name: (folder / name).read_bytes() for name in before} == before

    write_csv(study.folder / "my data.csv", seed=1)
    output = study.ncem("reference", "rebuild", "--from-data", "results/mine", code=2)
    write_csv(study.folder / "my data.csv")
    assert "no longer has the rows that it was run on" in output


def test_a_regression_on_a_given_split_is_tested_against_the_training_mean(tmp_path):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 2))
    table = pd.DataFrame(np.hstack([X, 5 + X + rng.normal(0, 0.1, X.shape)]), columns=[*"abyz"])
    table = pd.concat([table.head(1), table])
    # A user's method may have the name that chance.csv gives its predictor.
    project = Project(tmp_path, methods=["chance"], metrics=["mae", "interval_coverage"])
    project.config["method_definitions"] = {"chance": {"estimator": "sklearn.linear_model.Ridge"}}
    project.config["dataset_definitions"]["table"] = {
        "path": "a.csv",
        "test_path": "b.csv",
        "targets": ["y", "z"],
    }
    train, test = table[:120], table[120:]
    train.to_csv(tmp_path / "a.csv", index=False)
    test.to_csv(tmp_path / "b.csv", index=False)
    project.run()

    dummy = DummyRegressor().fit(train[["a"]], train[["y", "z"]])
    expected = mean_absolute_error(test[["y", "z"]], dummy.predict(test[["a"]]))
    (row,) = project.table("chance").itertuples()
    assert row.mae == pytest.approx(expected)
    assert 0.8 < row.interval_coverage < 0.97
    (tested,) = load_report(tmp_path / "results/mine").csv_files["against_chance"].itertuples()
    assert (tested.metric, tested.outcome) == ("mae", "win")
    assert tested.mean < 0.2 < tested.chance_mean
    assert "on their targets" in " ".join(project.table("audit")["detail"])


def test_it_is_the_same_beside_imported_scores(study, tmp_path):
    project = Project(tmp_path, methods=["theirs"], method_definitions={"theirs": {"scores": "{fold}.csv"}})
    for fold in range(3):
        found = load_predictions(study.folder / "results/mine", "table", "noisy", fold)
        scores = pd.DataFrame(found.scores, index=found.rows, columns=["y0", "y1", "y2"])
        scores.to_csv(tmp_path / f"{fold}.csv", index_label="row")
    project.run()
    expected = study.table("chance").query("condition == ''")
    for metric in ("average_precision", "micro_f1"):
        assert project.table("chance")[metric].tolist() == expected[metric].tolist()


def test_many_labels_need_no_array_of_rows_by_labels():
    n_rows, n_labels = 4000, 2_000_000  # Such an array would take 64 GB.
    rng = np.random.default_rng(0)
    rare = rng.integers(10, n_labels, n_rows)
    common = np.where(rng.random(n_rows) < 0.7, 7, 3)
    cells = np.tile(np.arange(n_rows), 2), np.concatenate([rare, common])
    Y = sparse.csr_matrix((np.ones(2 * n_rows, np.int8), cells), (n_rows, n_labels))
    data = Dataset(rng.random((n_rows, 1)), Y, ["x"], ["label"] * n_labels)
    plan = DataPlan("many", {}, "many", {"seed": 0, "folds": 2, "split": "random"}, only_folds=(0,))
    splits = Splits(data, np.arange(n_rows) % 2, np.arange(n_rows))
    (row,) = score_chance([(plan, splits)], [], Measures("micro_f1", ("precision_at_1",)))["chance"]
    assert row["precision_at_1"] == pytest.approx((common[::2] == 7).mean())
    assert row["ranking"] == "cut"
