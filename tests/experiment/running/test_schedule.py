"""How folds are grouped into jobs."""

import heapq
from contextlib import chdir

import pandas as pd
import pytest
from project import ROOT, Project

from ncem_bench.experiment.config.loading import load_config
from ncem_bench.experiment.plan.experiment import Plan
from ncem_bench.experiment.running.schedule import Job, group_folds, order_jobs, seconds_of_a_fold
from ncem_bench.own_code import fresh_imports

START_SECONDS = 1


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    """The paper's fits, the guessed time of a fold of each, and the times that the reference recorded."""
    recorded = pd.read_csv(
        ROOT / "results/reference/paper/folds.csv", index_col=["dataset", "method", "fold"]
    )
    with chdir(tmp_path_factory.mktemp("paper")):
        (plan := Plan(load_config({"extends": "paper"}))).leave_out_side_claims()
        guesses = {name: seconds_of_a_fold(fit) for name, fit in plan.fits.items()}
    return plan.fits, guesses, recorded.fit_cpu_seconds.to_dict()


def ends_of_datasets(paper, cores, longest_first=False):
    """When each data set would be finished, by the recorded times."""
    fits, guesses, seconds = paper
    jobs = group_folds({name: fit.data.folds for name, fit in fits.items()}, guesses, cores, None)
    assert all([fold for job in each for fold in job.folds] == list(range(10)) for each in jobs.values())
    order = order_jobs(jobs, {name: fit.data.name for name, fit in fits.items()}, cores)
    if longest_first:
        order.sort(key=lambda each: -each[1].seconds)
    free_at, ends = [0.0] * cores, {}
    for name, job in order:
        dataset, method = fits[name].data.name, fits[name].method
        end = free_at[0] + START_SECONDS + sum(seconds[dataset, method, fold] for fold in job.folds)
        heapq.heapreplace(free_at, end)
        ends[dataset] = max(end, ends.get(dataset, 0))
    return sorted(ends.values())


@pytest.mark.parametrize(("cores", "slack"), [(1, 1.02), (2, 1.03), (8, 1.1), (64, 1.4)])
def test_the_papers_run_would_keep_its_cores_busy_by_the_recorded_times(paper, cores, slack):
    assert ends_of_datasets(paper, cores)[-1] < slack * sum(paper[2].values()) / cores


def test_on_two_cores_the_first_tables_come_early(paper):
    ends = ends_of_datasets(paper, 2)
    assert ends[0] < 0.03 * ends[-1]
    assert ends[4] < 0.15 * ends[-1]


def test_early_tables_cost_under_five_percent_on_any_number_of_cores(paper):
    for cores in range(1, 201):
        assert (
            ends_of_datasets(paper, cores)[-1] < 1.05 * ends_of_datasets(paper, cores, longest_first=True)[-1]
        ), cores


def test_on_many_cores_the_longest_jobs_start_first():
    jobs = {"cheap": [Job([0], 1), Job([1], 1)], "dear": [Job([0], 2)]}
    datasets = {"cheap": "a", "dear": "b"}
    assert order_jobs(jobs, datasets, cores=1)[0][0] == "cheap"
    assert order_jobs(jobs, datasets, cores=2)[0][0] == "dear"


def test_folds_per_job_overrules_the_choice():
    assert [job.folds for job in group_folds({"a": [0, 2, 3]}, {"a": 100}, 64, 2)["a"]] == [[0, 2], [3]]


def test_a_method_that_was_quick_before_gets_one_job(tmp_path):
    project = Project(tmp_path)
    project.run()
    project.config["seed"] = 1
    with project.entered(), fresh_imports():
        (fit,) = Plan(load_config(project.config)).fits.values()
        assert len(group_folds({"a": [0, 1, 2]}, {"a": seconds_of_a_fold(fit)}, 64, None)["a"]) == 1
