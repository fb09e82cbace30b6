"""What is retrained after each kind of change, and what is not."""

import shutil

import pandas as pd
from project import OWN_METHOD, Project, write_csv


def test_only_what_changed_is_retrained(tmp_path):
    project = Project(tmp_path)
    config = project.config
    assert project.trained_by("evaluate") == {("table", "noisy")}
    first = project.scores()
    assert "Nothing to be done" in project.run("evaluate", cores=2)

    write_csv(tmp_path / "other.csv", seed=1)
    config["dataset_definitions"]["other"] = {"path": "other.csv", "labels": {"last": 3}}
    config["method_definitions"]["ridge"] = {"estimator": "sklearn.linear_model.Ridge"}
    config |= {"datasets": ["table", "other"], "methods": ["noisy", "ridge"]}
    assert project.trained_by("evaluate", cores=2) == {
        ("table", "ridge"),
        ("other", "noisy"),
        ("other", "ridge"),
    }

    write_csv(tmp_path / "other.csv", seed=2)
    config["method_definitions"]["ridge"]["params"] = {"alpha": "1e2"}
    assert project.trained_by("evaluate", cores=2) == {
        ("table", "ridge"),
        ("other", "noisy"),
        ("other", "ridge"),
    }
    assert project.table("folds").query("method == 'ridge'").params.str.contains('"alpha": 100.0').all()

    config["datasets"] = ["table"]
    (tmp_path / "own.py").write_text(OWN_METHOD.replace("self.noise * np", "9 * self.noise * np"))
    assert project.trained_by("evaluate") == {("table", "noisy")}
    assert not project.scores()[:3].ranking_loss.equals(first.ranking_loss)

    # Back to the start, with Snakemake's memory gone: the first fits are still good, and the tables follow.
    (tmp_path / "own.py").write_text(f'"""Only a comment is new."""\n{OWN_METHOD}')
    shutil.rmtree(tmp_path / ".snakemake")
    config["methods"] = ["noisy"]
    assert project.trained_by("evaluate") == set()
    pd.testing.assert_frame_equal(project.scores(), first)


def test_cores_and_the_grouping_of_folds_change_no_score(tmp_path):
    small = {"params": {"max_epochs": 4, "n_components": 8}}
    together, apart = Project(tmp_path / "together"), Project(tmp_path / "apart", folds_per_job=1)
    for project, cores in ((together, 1), (apart, 3)):
        project.config["methods"] = ["noisy", "crbm"]
        project.config["method_definitions"]["crbm"] = small
        project.run("evaluate", cores=cores)
    pd.testing.assert_frame_equal(together.scores(), apart.scores(), check_exact=True)
    apart.config |= {"name": "another", "folds_per_job": 2, "only_folds": [0, 2]}
    assert apart.trained_by("evaluate", cores=2) == set()
    assert apart.table("folds").fold.tolist() == [0, 2, 0, 2]
