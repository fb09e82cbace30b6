"""What is retrained after each kind of change, and what is not."""

import shutil

import pandas as pd
from project import OWN_METHOD, Project, write_csv
from report.synthetic import edit_table
from sklearn.metrics import accuracy_score

from ncem_bench import load_predictions


def test_only_what_changed_is_retrained(tmp_path):
    project = Project(tmp_path)
    config = project.config
    assert project.trained_by() == {("table", "noisy")}
    first = project.scores()

    write_csv(tmp_path / "other.csv", seed=1)
    config["dataset_definitions"]["other"] = {"path": "other.csv", "labels": {"last": 3}}
    config["method_definitions"]["ridge"] = {"estimator": "sklearn.linear_model.Ridge"}
    config |= {"datasets": ["table", "other"], "methods": ["noisy", "ridge"]}
    assert project.trained_by() == {
        ("table", "ridge"),
        ("other", "noisy"),
        ("other", "ridge"),
    }

    write_csv(tmp_path / "other.csv", seed=2)
    config["method_definitions"]["ridge"]["params"] = {"alpha": "1e2"}
    assert project.trained_by() == {
        ("table", "ridge"),
        ("other", "noisy"),
        ("other", "ridge"),
    }
    assert project.table("folds").query("method == 'ridge'").params.str.contains('"alpha": 100.0').all()

    config["datasets"] = ["table"]
    (tmp_path / "own.py").write_text(OWN_METHOD.replace("self.noise * np", "9 * self.noise * np"))
    assert project.trained_by() == {("table", "noisy")}
    assert not project.scores()[:3].ranking_loss.equals(first.ranking_loss)

    # Back to the start, with no memory of earlier runs: the first fits are still good, and the tables follow.
    (tmp_path / "own.py").write_text(f'"""Only a comment is new."""\n{OWN_METHOD}')
    shutil.rmtree(tmp_path / ".snakemake")
    config["methods"] = ["noisy"]
    assert project.trained_by("evaluate") == set()
    pd.testing.assert_frame_equal(project.scores(), first)
    assert "Nothing to be done" in project.workflow("evaluate", cores=2)


def test_one_process_and_the_workflow_on_any_cores_give_the_same_rows_and_share_their_fits(tmp_path):
    small = {"params": {"max_epochs": 4, "n_components": 8}}
    together, apart = Project(tmp_path / "together"), Project(tmp_path / "apart", folds_per_job=1)
    for project in (together, apart):
        project.config["methods"] = ["noisy", "crbm"]
        project.config["method_definitions"]["crbm"] = small
    together.run()
    apart.workflow("evaluate", cores=3)
    pd.testing.assert_frame_equal(together.scores(), apart.scores(), check_exact=True)
    apart.config |= {"name": "another", "folds_per_job": 2, "only_folds": [0, 2]}
    assert apart.trained_by() == set()
    assert apart.table("folds").fold.tolist() == [0, 2, 0, 2]


def test_a_new_decision_rule_trains_nothing_and_follows_from_the_stored_predictions(tmp_path):
    project = Project(tmp_path)
    project.run()
    project.config |= {"decide_for": "subset_accuracy", "metrics": ["subset_accuracy"]}
    assert project.trained_by() == set()
    Y = pd.read_csv(tmp_path / "my data.csv").to_numpy()[:, -3:]
    row, found = (
        project.table("folds").iloc[1],
        load_predictions(tmp_path / "results/mine", "table", "noisy", 1),
    )
    assert not set(found.rows) & set(found.validation_rows)
    assert row.subset_accuracy == accuracy_score(Y[found.rows], found.scores >= row.threshold)
    on_validation = [
        accuracy_score(Y[found.validation_rows], found.validation_scores >= cut)
        for cut in (row.threshold, *found.validation_scores.ravel())
    ]
    assert on_validation[0] == max(on_validation)


def test_forceall_retrains_and_a_deleted_fit_comes_back(tmp_path):
    project = Project(tmp_path)
    project.run()
    first, scores = project.fits(), project.scores()
    project.workflow("evaluate", "--forceall")
    second = project.fits()
    assert len(second) == 3 and not first & second
    next(tmp_path.rglob("fold-1.npz")).unlink()
    before = {path: path.stat().st_mtime_ns for path in tmp_path.glob("results/**/*")}
    assert "train_folds" in project.workflow("evaluate", "--dry-run")
    assert {path: path.stat().st_mtime_ns for path in tmp_path.glob("results/**/*")} == before
    project.run()
    assert [parts[-1] for parts, _ in project.fits() - second] == ["fold-1.npz"]
    pd.testing.assert_frame_equal(project.scores(), scores)


def test_a_helper_that_is_loaded_only_while_training_counts(tmp_path):
    project = Project(tmp_path)
    late = (
        "import sys; sys.path.append('lib'); self.noise = __import__('late').NOISE\n        self.weights_ ="
    )
    (tmp_path / "own.py").write_text(OWN_METHOD.replace("self.weights_ =", late))
    (tmp_path / "lib").mkdir()
    means = []
    for noise in ("0", "50.0"):
        (tmp_path / "lib/late.py").write_text(f"NOISE = {noise}")
        assert project.trained_by(replacing=True) == {("table", "noisy")}
        means.append(project.table("folds").average_precision.mean())
    assert means[0] > means[1]


def test_verify_passes_a_true_folder_and_catches_changed_code_or_rows(tmp_path):
    project = Project(tmp_path, methods=["noisy", "crbm"])
    project.config["method_definitions"]["noisy"]["revision"] = 1
    project.config["method_definitions"]["crbm"] = {"params": {"max_epochs": 4, "n_components": 8}}
    project.run()
    assert "6 agree, 0 disagree" in project.ncem("verify", "results/mine", "--sample", "6")
    (tmp_path / "own.py").write_text(OWN_METHOD.replace("self.noise * np", "9 * self.noise * np"))
    assert "1 agree, 1 disagree" in project.ncem("verify", "results/mine", code=1)
    edit_table(
        tmp_path / "results/mine/folds.csv", lambda table: table.assign(coverage=table.coverage + 0.001)
    )
    assert "0 agree, 2 disagree" in project.ncem("verify", "results/mine", code=1)
