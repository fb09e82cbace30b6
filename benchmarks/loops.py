"""The processor time of trying an edit to a cheap method, and of the tests, beside a checkout of another commit."""

import argparse
import ctypes
import os
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, suppress
from pathlib import Path

import yaml

from benchmarks.tables import header, row
from ncem_bench import run_experiment
from ncem_bench.experiment.fitting.machine import hardware

ROOT = Path(__file__).parents[1]
_SET_CHILD_SUBREAPER = 36
_EXPERIMENT = {
    "name": "loop",
    "folds": 3,
    "datasets": ["emotions"],
    "methods": ["br-logistic", "mine"],
    "method_definitions": {"mine": {"estimator": "mine.Shrunk", "search": {"alpha": [1, 100]}}},
}
_METHOD = """
from sklearn.linear_model import Ridge

class Shrunk(Ridge):
    def fit(self, X, Y):
        return super().fit({} * X, Y)
"""


def _processor_seconds(checkout: Path, folder: Path, *words: str) -> float:
    """Of a command and all that it starts. Jobs leave processes behind, which only a subreaper can wait for."""
    ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1)
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    variables = os.environ | {"PYTHONPATH": str(checkout / "src"), "OMP_NUM_THREADS": "1"}
    variables.pop("PYTHONDONTWRITEBYTECODE", None)  # A user's Python compiles each module once.
    with tempfile.NamedTemporaryFile("w", prefix=f"{checkout.name}-", suffix=".log", delete=False) as log:
        done = subprocess.run(
            [sys.executable, "-m", *words], cwd=folder, env=variables, stdout=log, stderr=log
        )
    with suppress(ChildProcessError):
        while os.wait():
            pass
    if done.returncode:
        print(f"A command failed in {checkout}: see {log.name}.", file=sys.stderr)
    else:
        Path(log.name).unlink()
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def _edit(folder: Path, factor: float) -> None:
    folder.mkdir(exist_ok=True)
    (folder / "loop.yaml").write_text(yaml.safe_dump(_EXPERIMENT))
    (folder / "mine.py").write_text(_METHOD.format(factor))


def _command_after_an_edit(checkout: Path, folder: Path) -> float:
    """The first run trains the other method, and the second is timed."""
    for factor in (1, 0.25):
        _edit(folder, factor)
        seconds = _processor_seconds(checkout, folder, "ncem_bench.cli", "run", "loop.yaml", "--cores", "2")
    return seconds


def _python_after_an_edit(folder: Path) -> float:
    with chdir(folder):
        for factor in (0.5, 0.125):
            _edit(Path(), factor)
            started = time.process_time()
            results = run_experiment("loop.yaml")
            assert len(results.summary) and len(results.ranks) and len(results.ttests)
    return time.process_time() - started


def edit_loops(peer: Path | None, scratch: Path) -> None:
    header("After an edit: three folds of emotions", "Processor seconds")
    row("`ncem run`, to the report", f"{_command_after_an_edit(ROOT, scratch / 'ours'):.1f}")
    if peer:
        row("The peer's `ncem run`", f"{_command_after_an_edit(peer.resolve(), scratch / 'peer'):.1f}")
    row("`run_experiment` in a live process, to its tables", f"{_python_after_an_edit(scratch / 'ours'):.1f}")


def tests(peer: Path) -> None:
    """Both run at once, and so meet the same load."""
    with ProcessPoolExecutor(2) as pool:
        runs = [
            pool.submit(
                _processor_seconds, checkout, checkout, "pytest", "-v", "--tb=short", "--durations=25"
            )
            for checkout in (ROOT, peer)
        ]
    ours, theirs = (run.result() for run in runs)
    header("", "Processor seconds", "Peer's", "Ratio")
    row("The tests", f"{ours:.0f}", f"{theirs:.0f}", f"{ours / theirs:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.loops", description=__doc__)
    parser.add_argument("parts", nargs="+", choices=["edit", "tests"])
    parser.add_argument("--peer", type=Path, help="the other checkout, which `tests` needs")
    arguments = parser.parse_args()
    if "tests" in arguments.parts and not arguments.peer:
        parser.error("Name a checkout as --peer.")
    print(hardware())
    if "edit" in arguments.parts:
        with tempfile.TemporaryDirectory() as temporary:
            edit_loops(arguments.peer, Path(temporary))
    if "tests" in arguments.parts:
        tests(arguments.peer.resolve())
