"""A data set's table comes as soon as the data set is done."""

import subprocess
import time

import pandas as pd
from project import Project

from ncem_bench.experiment.config.loading import load_config
from ncem_bench.experiment.plan.experiment import Plan
from ncem_bench.experiment.running.early_means import table_of_means
from ncem_bench.report.tables.formats.markup import to_markdown
from ncem_bench.results.files import read_table

WAITS_ON_LARGE_DATA = """
import os, time
from own import Noisy

class Waits(Noisy):
    def fit(self, X, Y):
        while len(X) > 100 and not os.path.exists("go on"):
            time.sleep(0.05)
        super().fit(X, Y)
"""


def test_the_cheap_data_set_is_shown_and_saved_while_the_other_trains(tmp_path):
    project = Project(tmp_path, datasets=["large", "table"], folds=2, metrics=["coverage"])
    (tmp_path / "waits.py").write_text(WAITS_ON_LARGE_DATA)
    pd.concat([pd.read_csv(tmp_path / "my data.csv")] * 4).to_csv(tmp_path / "large.csv", index=False)
    project.config["dataset_definitions"]["large"] = {"path": "large.csv", "labels": {"last": 3}}
    project.config["method_definitions"]["noisy"]["estimator"] = "waits.Waits"
    so_far = tmp_path / "results/mine/unfinished/scores.csv"
    with subprocess.Popen(
        project.command("evaluate"), cwd=tmp_path, stdout=subprocess.PIPE, text=True
    ) as run:
        try:
            give_up = time.monotonic() + 100
            while not so_far.exists():
                assert run.poll() is None
                assert time.monotonic() < give_up
                time.sleep(0.1)
            early = read_table(so_far)
        finally:
            (tmp_path / "go on").touch()
        printed = run.stdout.read()
    assert run.returncode == 0
    assert set(early.note) == {"Part of an unfinished run: 1 of 2 data sets."}
    assert early.coverage.tolist() == project.table("folds").query("dataset == 'table'").coverage.tolist()
    assert (
        printed.index("table: means")
        < printed.index(f"{early.coverage.mean():.3f}")
        < printed.index("large: means")
    )
    assert not so_far.parent.exists()


def test_the_papers_figures_stand_beside_the_metric_that_they_correspond_to():
    keys = {"datasets": ["emotions"], "methods": ["lift", "ecc"], "metrics": ["micro_f1", "micro_f1_at_half"]}
    plan = Plan(load_config({"name": "mine", "folds": 2} | keys))
    folds = [{"method": "lift", "micro_f1": value, "micro_f1_at_half": 0.5} for value in (0.6, 0.7)]
    lift, ecc = table_of_means(plan, "emotions", {"folds": [*folds, folds[0] | {"method": "ecc"}]}).rows
    assert list(map(str, lift)) == ["LIFT", "0.650", "0.500 (0.684)"]
    assert list(map(str, ecc)) == ["ECC", "n/a (0.687)", "n/a"]


def test_maths_in_a_title_is_printed_as_it_was_typed():
    mine = {"estimator": "sklearn.linear_model.Ridge", "title": r"$\rho$-Net"}
    keys = {"datasets": ["synthetic-dense"], "methods": ["mine"], "method_definitions": {"mine": mine}}
    plan = Plan(load_config({"name": "mine"} | keys))
    assert r"| $\rho$-Net |" in to_markdown(table_of_means(plan, "synthetic-dense", {"folds": []}))
