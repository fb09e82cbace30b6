"""Whole runs: the demo and the paper beside a checkout of another commit, and a set with thousands of labels."""

import argparse
import os
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import yaml

from benchmarks.tables import header, row
from ncem_bench.experiment.config.built_ins import default_config
from ncem_bench.experiment.fitting.machine import hardware

ROOT = Path(__file__).parents[1]


def _start(
    checkout: Path, folder: Path, experiment: str | dict[str, object], cores: int, *words: str
) -> psutil.Popen:
    """Each folder has caches of its own, so that its first run compiles the kernels."""
    folder.mkdir(exist_ok=True)
    if isinstance(experiment, dict):
        (folder / "benchmark.yaml").write_text(yaml.safe_dump(experiment))
        experiment = "benchmark.yaml"
    own = {
        "PYTHONPATH": str(checkout / "src"),
        "XDG_CACHE_HOME": str(folder / "cache"),
        "NUMBA_CACHE_DIR": "",
    }
    with (folder / "console.log").open("a") as log:
        command = [sys.executable, "-m", "ncem_bench.cli", "run", experiment, "--cores", str(cores), *words]
        return psutil.Popen(command, cwd=folder, env=os.environ | own, stdout=log, stderr=log)


def _finish(run: psutil.Popen, folder: Path) -> float:
    """Wait, and return the seconds that the run took."""
    started = time.perf_counter()
    if run.wait():
        sys.exit((folder / "console.log").read_text())
    return time.perf_counter() - started


def demo(peer: Path, scratch: Path) -> None:
    header("The demo on two cores", "Seconds", "Peer's", "Ratio")
    for name in ("From cold", "Again, with nothing to do"):
        ours, theirs = (
            _finish(_start(checkout, scratch / side, "demo", 2), scratch / side)
            for side, checkout in (("demo", ROOT), ("peer's demo", peer))
        )
        row(name, f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs:.2f}")


def paper(peer: Path, scratch: Path, datasets: list[str]) -> None:
    """Both run at once on a core each, and so meet the same load. The demo compiles their kernels first."""
    sides = {scratch / "demo": ROOT, scratch / "peer's demo": peer}
    experiment = {"name": "timed", "seed": 1, "only_folds": [0], "datasets": datasets}
    for config in ("demo", experiment):
        runs = {folder: _start(checkout, folder, config, 1, "evaluate") for folder, checkout in sides.items()}
        for folder, run in runs.items():
            _finish(run, folder)
    ours, theirs = (
        pd.read_csv(folder / "results/timed/folds.csv", index_col=["method", "dataset"]) for folder in sides
    )
    header(
        f"One fold of {len(datasets)} sets", "Processor seconds", "Peer's", "Ratio", "Largest change in AP"
    )
    for method in [*ours.index.unique("method"), slice(None)]:
        seconds, peers = (table.fit_cpu_seconds[method].sum() for table in (ours, theirs))
        change = (ours.average_precision - theirs.average_precision)[method].abs().max()
        name = method if isinstance(method, str) else "All"
        row(name, f"{seconds:.0f}", f"{peers:.0f}", f"{seconds / peers:.2f}", f"{change:.4f}")


def _write_many_labels(
    path: Path, n_rows: int = 15_000, n_features: int = 5000, n_labels: int = 4000
) -> None:
    """Shaped like EUR-Lex: five labels of very unequal frequency in a row, and about 230 words."""
    rng = np.random.default_rng(0)
    shares, topics = 1 / np.arange(10, n_labels + 10), rng.integers(n_features, size=(n_labels, 40))
    with path.open("w") as stream:
        print(n_rows, n_features, n_labels, file=stream)
        for labels in rng.choice(n_labels, (n_rows, 5), p=shares / shares.sum()):
            words = np.union1d(rng.choice(topics[labels].ravel(), 80), rng.integers(n_features, size=170))
            pairs = (
                f"{word}:{value:.3f}" for word, value in zip(words, rng.random(len(words)) + 0.1, strict=True)
            )
            print(",".join(map(str, np.unique(labels))), *pairs, file=stream)


def _largest_process_mb(folder: Path) -> float:
    sizes = [0]
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.cwd() == str(folder):
                sizes.append(process.memory_info().rss)
    return max(sizes) / 2**20


def many_labels(scratch: Path, methods: list[str]) -> None:
    _write_many_labels(scratch / "many.svm")
    header(
        "15,000 rows, 5,000 features, 4,000 labels",
        "Training, s",
        "Largest process, MB",
        "Stored fit, MB",
        "Precision@5",
    )
    for method in methods:
        experiment = {"name": "many", "only_folds": [0], "datasets": ["many"], "methods": [method]}
        definition = {"dataset_definitions": {"many": {"path": str(scratch / "many.svm")}}}
        folder, peak = scratch / method, 0.0
        run = _start(ROOT, folder, experiment | definition, 1)
        while run.poll() is None:
            peak = max(peak, _largest_process_mb(folder))
            time.sleep(0.25)
        _finish(run, folder)
        (fit,) = pd.read_csv(folder / "results/many/folds.csv").itertuples()
        stored = sum(path.stat().st_size for path in folder.rglob("fold-0.npz")) / 2**20
        cells = fit.fit_cpu_seconds, max(peak, fit.peak_mb), stored
        row(method, *(f"{cell:.0f}" for cell in cells), f"{fit.precision_at_5:.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.workflow", description=__doc__)
    parser.add_argument("parts", nargs="+", choices=["demo", "paper", "many-labels"])
    parser.add_argument("--peer", type=Path, help="the other checkout, which the demo and the paper need")
    parser.add_argument("--datasets", nargs="+", default=default_config()["datasets"])
    parser.add_argument(
        "--methods",
        nargs="+",
        default=["shortlist", "omikuji", "br-logistic", "ncem-exact"],
        help="for many-labels",
    )
    parser.add_argument("--keep", type=Path, help="work in this new folder, and leave it")
    arguments = parser.parse_args()
    if not arguments.peer and arguments.parts != ["many-labels"]:
        parser.error("Name a checkout as --peer.")
    print(hardware())
    with tempfile.TemporaryDirectory() as temporary:
        (scratch := (arguments.keep or Path(temporary)).resolve()).mkdir(exist_ok=not arguments.keep)
        if "demo" in arguments.parts:
            demo(arguments.peer.resolve(), scratch)
        if "paper" in arguments.parts:
            paper(arguments.peer.resolve(), scratch, arguments.datasets)
        if "many-labels" in arguments.parts:
            many_labels(scratch, arguments.methods)
