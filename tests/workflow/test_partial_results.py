"""A fit that fails costs that fit, and no other."""

import pandas as pd
from project import Project

from ncem_bench.experiment.plan.data import slug


def failing(*ways):
    return {way: {"estimator": "own.Noisy", "params": {"fail": way}} for way in ways}


def test_a_good_method_gets_its_tables_beside_one_that_raises_one_that_dies_and_one_that_hangs(tmp_path):
    project = Project(tmp_path, methods=["raises", "dies", "hangs", "noisy"], folds=2, timeout_minutes=0.05)
    project.config["method_definitions"] |= failing("raises", "dies", "hangs")
    output = project.workflow(code=1)
    status = project.table("status")
    assert list(status.columns) == ["dataset", "method", "repeat", "fold", "status", "message", "log"]
    for method, word, reason in [
        ("raises", "failed", "RuntimeError: out of luck"),
        ("dies", "failed", "killed by signal 9"),
        ("hangs", "timeout", "limit of 0.05 minutes"),
    ]:
        rows = status[status.method == method]
        assert list(rows.status) == [word] * 2 and rows.message.str.contains(reason).all()
        assert f"Error: method '{method}' on data set 'table', fold 0, fold 1: " in output
    assert "Traceback" in (tmp_path / status.log[0]).read_text()
    assert set(status.status[status.method == "noisy"]) == {"done"}
    assert set(project.table("folds").method) == {"noisy"}
    assert set(project.table("ranks").dropna(subset="average_rank").method) == {"noisy"}
    for name in ("report.html", "tables/ranks.md"):
        assert "2 folds of hangs on table" in (tmp_path / "results/mine" / name).read_text()


def test_old_tables_outlive_a_run_with_no_scores_and_the_next_run_retries_just_the_failures(tmp_path):
    project = Project(tmp_path, methods=["at first"], method_definitions=failing("at first"))
    (tmp_path / "mended").touch()
    project.run(report=True)
    (tmp_path / "mended").unlink()
    project.config["seed"] = 1
    before = project.table("folds")
    output = project.workflow(code=1)
    assert "still holds the results of the one before" in output
    assert "Average rank" not in output
    pd.testing.assert_frame_equal(project.table("folds"), before)
    assert (tmp_path / "results/mine/report.html").exists()
    assert set(project.table("unfinished/status").status) == {"failed"}
    assert project.run(fails=True).folds.empty, "the earlier run's scores must not pass for this one's"

    project.config["methods"] += ["noisy"]
    project.config["method_definitions"]["noisy"] = {"estimator": "own.Noisy"}
    assert project.trained_by(fails=True) == {("table", "noisy")}
    (tmp_path / "mended").touch()
    assert project.trained_by("report") == {("table", slug("at first"))}
    assert set(project.table("status").status) == {"done"}
    assert not (tmp_path / "results/mine/unfinished").exists()
    assert "Incomplete" not in (tmp_path / "results/mine/report.html").read_text()


def test_an_unreadable_data_set_an_undefined_metric_and_a_bad_candidate_stop_nothing_else(tmp_path):
    project = Project(tmp_path, datasets=["table", "broken", "one"], folds=2)
    (tmp_path / "broken.csv").write_text("<html>")
    pd.read_csv(tmp_path / "my data.csv").iloc[:, :5].to_csv(tmp_path / "one.csv", index=False)
    project.config["dataset_definitions"] |= {
        name: {"path": f"{name}.csv", "labels": {"last": 1}} for name in ("broken", "one")
    }
    project.config["method_definitions"]["noisy"]["search"] = {"fail": ["raises", False]}
    project.workflow(code=1)
    status = project.table("status").groupby("dataset").first()
    assert status.status.to_dict() == {"table": "done", "one": "done", "broken": "failed"}
    assert "HTML page" in status.message["broken"] and "out of luck" in status.message["table"]
    means = project.table("summary").set_index(["dataset", "metric"])["mean"]
    assert means["one", "micro_f1"] > 0.5 and pd.isna(means["one", "ranking_loss"])
    assert "the data set broken" in (tmp_path / "results/mine/report.html").read_text()
