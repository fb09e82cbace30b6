"""What a run shows, and what its jobs do not share."""

import sys
import time

import psutil
import pytest
from project import Project

WARNING_METHOD = """
import warnings
from own import Noisy

fits = []

class Warns(Noisy):
    def fit(self, X, Y):
        warnings.warn(f"only {len(X)} rows")
        fits.append(self.noise)
        assert len(set(fits)) == 1, "another method has run in this process"
        super().fit(X, Y)
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    methods = {
        name: {"estimator": "warns.Warns", "params": {"noise": n / 10}} for n, name in enumerate("abc")
    }
    project = Project(tmp_path_factory.mktemp("console"), methods=list(methods), method_definitions=methods)
    (project.folder / "warns.py").write_text(WARNING_METHOD)
    project.first_output = project.ncem_run()
    return project


def test_a_warning_is_shown_once_and_snakemakes_chatter_goes_to_its_log(project):
    assert project.first_output.count("UserWarning: only") == 1
    assert all(
        "UserWarning: only" in (project.folder / log).read_text() for log in project.table("status").log
    )
    log = min((project.folder / ".snakemake" / "log").iterdir()).read_text()
    assert (
        "Finished jobid" in log
        and "jobid" not in project.first_output
        and "Job stats" not in project.first_output
    )


def test_a_run_ends_with_the_ranking_and_the_report_even_with_nothing_to_do(project):
    for output in (project.first_output, project.ncem_run()):
        assert "Average rank" in output and output.endswith("results/mine/report.html\n")


@pytest.mark.skipif(sys.platform != "linux", reason="only there do jobs leave a copy behind")
def test_no_process_outlives_the_run(project):
    def left():
        return [each for each in psutil.process_iter(["cwd"]) if each.info["cwd"] == str(project.folder)]

    give_up = time.monotonic() + 60
    while left() and time.monotonic() < give_up:
        time.sleep(0.1)
    assert not left()
