"""How folds are grouped into jobs."""

import heapq

import pandas as pd
import pytest
from project import ROOT, Project

from ncem_bench.experiment.config.loading import load_config
from ncem_bench.experiment.plan.experiment import Plan
from ncem_bench.experiment.running.schedule import group_folds, seconds_of_a_fold
from ncem_bench.own_code import fresh_imports

START_SECONDS = 1


@pytest.mark.parametrize(("cores", "slack"), [(1, 1.02), (2, 1.03), (8, 1.1), (64, 1.4)])
def test_the_papers_run_would_keep_its_cores_busy_by_the_recorded_times(cores, slack, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    recorded = pd.read_csv(
        ROOT / "results/reference/paper/folds.csv", index_col=["dataset", "method", "fold"]
    )
    (plan := Plan(load_config({}))).leave_out_side_claims()
    fits, seconds = plan.fits, recorded.fit_cpu_seconds.to_dict()
    guesses = {name: seconds_of_a_fold(fit) for name, fit in fits.items()}
    jobs = group_folds({name: fit.data.folds for name, fit in fits.items()}, guesses, cores, None)
    assert all([fold for job in each for fold in job.folds] == list(range(10)) for each in jobs.values())
    free_at = [0.0] * cores
    for job, fit in sorted(
        ((job, fits[name]) for name in jobs for job in jobs[name]), key=lambda each: -each[0].seconds
    ):
        work = sum(seconds[fit.data.name, fit.method, fold] for fold in job.folds)
        heapq.heapreplace(free_at, free_at[0] + START_SECONDS + work)
    assert max(free_at) < slack * sum(seconds.values()) / cores


def test_folds_per_job_overrules_the_choice():
    assert [job.folds for job in group_folds({"a": [0, 2, 3]}, {"a": 100}, 64, 2)["a"]] == [[0, 2], [3]]


def test_a_method_that_was_quick_before_gets_one_job(tmp_path):
    project = Project(tmp_path)
    project.run()
    project.config["seed"] = 1
    with project.entered(), fresh_imports():
        (fit,) = Plan(load_config(project.config)).fits.values()
        assert len(group_folds({"a": [0, 1, 2]}, {"a": seconds_of_a_fold(fit)}, 64, None)["a"]) == 1
