"""A results folder holds one whole run, the earlier or the new, whatever fails and when."""

import errno
import os
import resource
import shutil
import subprocess
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest
from project import Project

from ncem_bench import folders
from ncem_bench.experiment.config.loading import load_config
from ncem_bench.experiment.plan.experiment import Plan
from ncem_bench.experiment.scoring import gather, provenance, reporting
from ncem_bench.experiment.scoring.dataset import score_dataset
from ncem_bench.experiment.scoring.publishing import publish_results
from ncem_bench.files import write_text
from ncem_bench.own_code import fresh_imports


def files(folder):
    """Those of the run, without what a failed one left beside them."""
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {
        str(path): (folder / path).read_bytes()
        for path in paths
        if path.parts[0] not in ("unfinished", "logs")
    }


def failing_at(number, function):
    calls = count()

    def call(*arguments, **options):
        if next(calls) == number:
            raise OSError(errno.ENOSPC, "No space left on device")
        return function(*arguments, **options)

    return call


def test_a_failure_at_each_file_in_turn_leaves_one_whole_run(tmp_path, monkeypatch):
    # Drawing and the Bayesian tests take seconds, and write nothing themselves.
    images = dict.fromkeys(("png", "pdf", "svg"), b"image")
    monkeypatch.setattr("ncem_bench.report.figures.rendering.render", lambda *_: images)
    monkeypatch.setattr(provenance, "now", lambda: "2020-01-01T00:00:00+00:00")
    monkeypatch.setattr(
        gather, "note_tables", lambda plan, folder, read: write_text(folder / "note", str(plan.fits.keys()))
    )
    project = Project(tmp_path, folds=2, seed=1, metrics=["coverage"])
    project.run()
    new_config, project.config = project.config, project.config | {"seed": 0, "metrics": ["one_error"]}
    project.run(report=True)
    folder = tmp_path / "results/mine"
    (folder / "tables/notes.md").write_text("Mine")
    shutil.copytree(folder, tmp_path / "earlier")
    with project.entered(), fresh_imports():
        (plan := Plan(load_config(new_config))).leave_out_side_claims()
        scores = {"table": score_dataset(plan.tables_of("table"), plan.measures)}
        earlier = files(folder)
        publish_results(plan, scores, with_report=True)
        new, report = files(folder), reporting.load_report(folder)
        monkeypatch.setattr(reporting, "load_report", lambda folder: report)
        shutil.rmtree(folder)
        shutil.copytree(tmp_path / "earlier", folder)
        for number in count():
            with monkeypatch.context() as patch, suppress(OSError):
                patch.setattr(Path, "replace", failing_at(number, Path.replace))
                publish_results(plan, scores, with_report=True)
                break
            assert files(folder) == earlier
    assert files(folder) == new
    assert number >= sum(earlier.get(name) != content for name, content in new.items()) > 10
    assert new["tables/notes.md"] == b"Mine"
    assert "tables/one_error.md" not in new
    assert sorted(path.name for path in folder.parent.iterdir()) == ["fits", "mine"]


def change(folder):
    with folders.changing_together(folder) as staged:
        write_text(staged / "a", "new")
        write_text(staged / "sub/c", "new")
        (staged / "b").unlink()


def was_change_disturbed(folder, call, number, is_killed, in_one_step):
    """In a fork, the call of that number to `os.<call>` fails or ends the process. Return whether there was one."""
    if not (child := os.fork()):
        calls = count()
        real = getattr(os, call)

        def disturbed(*arguments, **options):
            if next(calls) != number:
                return real(*arguments, **options)
            if is_killed:
                os._exit(1)
            raise OSError(errno.ENOSPC, "No space left on device")

        try:
            if not in_one_step:
                folders._exchange_in_one_step = lambda *_: False
            setattr(os, call, disturbed)
            change(folder)
        finally:
            os._exit(next(calls) > number)
    _, status = os.waitpid(child, 0)
    return status != 0


@pytest.mark.parametrize("in_one_step", [True, False], ids=["local disk", "NFS"])
@pytest.mark.parametrize("is_killed", [True, False], ids=["killed", "failing"])
@pytest.mark.parametrize("call", ["link", "unlink", "rename", "mkdir"])
def test_so_does_a_failure_or_a_kill_while_the_folders_change_places(tmp_path, in_one_step, is_killed, call):
    earlier, new = {"a": b"old", "b": b"old", "own": b"old"}, {"a": b"new", "sub/c": b"new", "own": b"old"}
    for number in range(12):
        folder = tmp_path / str(number) / "mine"
        for name in earlier:
            write_text(folder / name, "old")
        was_disturbed = was_change_disturbed(folder, call, number, is_killed, in_one_step)
        if not in_one_step:
            folders.clear_up_after_kill(folder.parent)
        assert files(folder) in (earlier, new)
        if not was_disturbed:
            break
    assert files(folder) == new


def test_a_folder_stays_the_one_that_a_terminal_has_open(tmp_path, monkeypatch):
    folder = tmp_path / "mine"
    write_text(folder / "a", "old")
    monkeypatch.chdir(folder)
    with folders.changing_together(folder) as staged:
        write_text(staged / "a", "new")
        write_text("saved meanwhile", "mine")
    assert files(Path()) == files(folder) == {"a": b"new", "saved meanwhile": b"mine"}


def test_the_workflow_keeps_the_last_results_under_a_limit_on_file_sizes(tmp_path):
    project = Project(tmp_path, folds=2, metrics=["coverage"], methods=["noisy", "ml-knn"])
    project.run(report=True)
    earlier = files(tmp_path / "results/mine")
    project.config["seed"] = 1
    done = subprocess.run(
        project.command(),
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (30 * 1024, 30 * 1024)),
    )
    assert done.returncode == 1
    assert "still holds the results of the one before" in done.stderr
    assert files(tmp_path / "results/mine") == earlier

    project.config["dataset_definitions"]["table"]["top_features"] = 2
    project.workflow("prepare")
    assert files(tmp_path / "results/mine") == earlier
    assert project.table("unfinished/datasets").features.item() == 2


@pytest.mark.parametrize("name", ["wins_best", "machines"])
def test_a_users_metric_keeps_its_table_and_so_do_we(tmp_path, name):
    metric = {
        "function": "sklearn.metrics.hamming_loss",
        "takes": "labels",
        "better": "lower",
        "title": "Mine",
    }
    project = Project(
        tmp_path, methods=["noisy", "ml-knn"], metrics=[name, "coverage"], metric_definitions={name: metric}
    )
    folder = project.run().folder
    tables = reporting.load_report(folder).tables
    assert len({table.name for table in tables}) == len(tables)
    assert next(table for table in tables if table.name == name).title == "Mine ↓"
