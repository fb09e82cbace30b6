"""File systems, devices, caches and platforms that are not like ours."""

import errno
import fcntl
import os
import re
import runpy
import subprocess
import sys

import pytest
import torch
from project import ROOT, Project

from ncem_bench.errors import InputError
from ncem_bench.experiment.config.loading import load_config
from ncem_bench.experiment.plan.experiment import Plan
from ncem_bench.experiment.running.console import show_data_faults
from ncem_bench.experiment.running.lock import lock_folder


@pytest.mark.filterwarnings("ignore:.*flock")
@pytest.mark.parametrize("number", [errno.ENOSYS, errno.ENOLCK])
def test_the_folder_is_locked_where_flock_fails(tmp_path, monkeypatch, number):
    def refuse(*_):
        raise OSError(number, os.strerror(number))

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(fcntl, "flock", refuse)
    lock = lock_folder()
    with pytest.raises(InputError, match="Another run"):
        lock_folder()
    lock.release()


def test_only_networks_on_cuda_ask_for_a_gpu(tmp_path):
    project = Project(tmp_path, device="cuda", methods=["crbm", "br-logistic"])
    jobs = re.findall(
        r"rule train_folds.*?resources:.*?\n", project.workflow("--dry-run", "--quiet", "host"), re.DOTALL
    )
    assert sorted(("/crbm/" in job, "gpu=1" in job) for job in jobs) == [(False, False), (True, True)]


@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine has a GPU")
def test_a_missing_gpu_stops_the_run_before_any_job(tmp_path):
    output = Project(tmp_path, device="cuda", methods=["crbm"]).workflow(code=2)
    assert "device='cuda' cannot be used" in output and not (tmp_path / "data").exists()


def test_a_run_needs_no_home_cache(tmp_path, monkeypatch):
    project = Project(tmp_path, methods=["br-logistic"])
    # Not even root can make a folder inside a file.
    monkeypatch.setenv("HOME", str(tmp_path / "own.py"))
    for name in ("XDG_CACHE_HOME", "NUMBA_CACHE_DIR"):
        monkeypatch.delenv(name, raising=False)
    project.ncem_run("--dry-run")
    code = "from ncem_bench.models._kernels.jit import kernel; print(kernel(lambda x: x + 1)(1))"
    # numba can cache a function that has no file nowhere, which is how it is in a read-only install.
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "2\n"


def test_snakemake_itself_refuses_a_repeated_key(tmp_path):
    (tmp_path / "a.yaml").write_text("name: a\nseed: 1\nseed: 2\n")
    command = [sys.executable, "-m", "snakemake", "--configfile", "a.yaml", "-n", "-s", ROOT / "Snakefile"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2 and "line 3" in done.stderr


def test_a_run_on_a_corrupt_set_says_so_and_names_the_repaired_one(tmp_path, capsys):
    assert "rcv1subset3-repaired" in Project(tmp_path, datasets=["rcv1subset3"]).workflow("--dry-run")
    show_data_faults(Plan(load_config({"name": "a", "datasets": ["rcv1subset3-repaired"]})))
    assert "corrupt" not in capsys.readouterr().err


@pytest.mark.parametrize(
    ("platform", "words"),
    [
        (((3, 10), "Linux", "x86_64"), "3.11 to 3.14"),
        (((3, 15), "Linux", "x86_64"), "3.11 to 3.14"),
        (((3, 12), "Darwin", "x86_64"), "Intel Mac"),
        (((3, 14), "Darwin", "arm64"), None),
    ],
)
def test_make_says_at_once_which_python_it_needs(platform, words):
    message = runpy.run_path(ROOT / "workflow" / "check_platform.py")["obstacle"](*platform)
    assert words in message if words else not message
