"""The rate limit lives inside Snakemake, so this runs the installed one: a release that moves it must fail here."""

import subprocess
import sys

import pytest

SNAKEFILE = """
from ncem_bench.experiment.running.workflow import drop_default_rate_limit

onstart:
    drop_default_rate_limit(workflow.scheduler)
    print("limited:", workflow.scheduler.job_rate_limiter is not None)

rule only:
    output: touch("done")
"""


@pytest.mark.parametrize(("flags", "limited"), [([], False), (["--max-jobs-per-timespan", "5/1s"], True)])
def test_the_default_rate_limit_is_dropped_and_a_users_is_kept(tmp_path, flags, limited):
    (tmp_path / "Snakefile").write_text(SNAKEFILE)
    command = [sys.executable, "-m", "snakemake", "--cores", "1", *flags]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300, check=True)
    assert f"limited: {limited}" in done.stdout
    assert (tmp_path / "done").exists()
