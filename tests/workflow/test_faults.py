"""Interruptions, failures and slips."""

import os
import signal
import socket
import subprocess
import time

import pandas as pd
import pytest
from project import Project


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("undisturbed"))
    project.run()
    return project.scores()


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT], ids=["kill -9", "Ctrl-C"])
def test_an_interrupted_run_carries_on_and_a_second_one_is_refused(tmp_path, undisturbed, how):
    project = Project(tmp_path)
    # The file "hold" steers the method, and changes none of its scores.
    project.config["method_definitions"]["noisy"]["revision"] = 1
    (tmp_path / "hold").touch()
    if how == signal.SIGINT:
        # With the data read, training is the run's first job, which is not forked from another.
        project.workflow("split")
    with (tmp_path / ".console").open("w") as console:
        first = subprocess.Popen(
            project.command("evaluate"),
            cwd=tmp_path,
            stderr=console,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
    try:
        give_up = time.monotonic() + 300
        while not (tmp_path / "held").exists():
            assert first.poll() is None and time.monotonic() < give_up
            time.sleep(0.1)
        assert "Another run" in project.workflow("evaluate", code=2)
        os.killpg(first.pid, how)
        assert first.wait(120) == (130 if how == signal.SIGINT else -9)
    finally:
        if first.poll() is None:
            os.killpg(first.pid, signal.SIGKILL)
    said = (tmp_path / ".console").read_text()
    assert "Traceback" not in said
    assert ("the same command carries on" in said) == (how == signal.SIGINT)
    saved = project.fits()
    assert not (tmp_path / "results/mine/status.csv").exists()
    (tmp_path / "hold").unlink()
    project.workflow("evaluate")
    assert len(saved) == 1 and saved < project.fits()
    pd.testing.assert_frame_equal(
        project.scores().drop(columns="fit_key"), undisturbed.drop(columns="fit_key"), check_exact=True
    )


def test_a_slip_in_the_config_gets_one_line_before_any_job(tmp_path):
    project = Project(tmp_path, methods=["ncme"])
    output = project.ncem_run(code=2)
    assert "Error: my config.yaml: unknown method 'ncme'. Did you mean 'ncem'?\n" in output
    assert output.splitlines()[-2].startswith("Config files: ")
    assert not (tmp_path / "data").exists()


def test_no_network_gives_one_message_for_all_data_sets(tmp_path, monkeypatch):
    monkeypatch.delenv("NCEM_MIRROR", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        urls = {name: {"url": f"http://127.0.0.1:{closed.getsockname()[1]}/{name}.arff"} for name in "abc"}
        output = Project(tmp_path, datasets=list(urls), dataset_definitions=urls).workflow(cores=2, code=2)
    assert output.count("NCEM_MIRROR") == 1 and "make demo" in output and "Traceback" not in output
