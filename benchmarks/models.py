"""Each method beside a plain version, ExactNCEM's decoders, and NCEM on many rows and features."""

import argparse
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import ncem_bench as nb
from benchmarks.folds import prepare, real_fold, synthetic_fold
from benchmarks.measure import Fold, Measurement, in_own_process, measure
from benchmarks.plain import PlainECC, PlainEnergy, PlainLIFT
from benchmarks.tables import header, row
from ncem_bench.experiment.fitting.machine import hardware

DATASETS = ("enron", "rcv1subset1", "corel16k001")
_EPOCHS = {"max_epochs": 20, "batch_size": 100}
# Ours, its plain version, and whether the ratio counts prediction.
METHODS: dict[str, tuple[Any, Any, bool]] = {
    "ncem": (partial(nb.NCEM, pretrain_epochs=5, **_EPOCHS), PlainEnergy, False),
    "crbm": (partial(nb.CRBM, **_EPOCHS), PlainEnergy, False),
    "ecc": (nb.ECC, PlainECC, True),
    "lift": (nb.LIFT, PlainLIFT, True),
    "nnet": (partial(nb.NNet, max_epochs=20, pretrain_epochs=5), None, False),
    "lead": (nb.LEAD, None, True),
}


def _cells(runs: list[Measurement]) -> tuple[Measurement, list[str]]:
    mean = Measurement(*np.mean(runs, axis=0))
    return mean, [
        f"{mean.fit_seconds:.2f} + {mean.predict_seconds:.2f}",
        f"{mean.peak_mb:.0f}",
        f"{mean.average_precision:.3f}",
    ]


def compare(datasets: list[str], methods: list[str], folds: int) -> None:
    header(
        "Data set", "Method", "Fit + predict, s", "MB", "AP", "Plain, s", "Plain, MB", "Plain, AP", "Ratio"
    )
    for dataset in datasets:
        data = prepare(dataset)
        for method in methods:
            make, plain, with_prediction = METHODS[method]
            # The plain LIFT needs over four minutes for a fold of corel16k001.
            plain = None if (method, dataset) == ("lift", "corel16k001") else plain
            our_runs, plain_runs = [], []
            for fold in range(folds):
                load = partial(real_fold, data, fold)
                our_runs.append(measure(make(random_state=fold), load))
                if plain:
                    plain_runs.append(measure(plain(make(random_state=fold)), load))
            ours, cells = _cells(our_runs)
            if not plain:
                row(dataset, method, *cells, "", "", "", "")
                continue
            theirs, plain_cells = _cells(plain_runs)
            slow, fast = (run.fit_seconds + with_prediction * run.predict_seconds for run in (theirs, ours))
            row(dataset, method, *cells, *plain_cells, f"{slow / fast:.1f}x")


def epoch(folds: int) -> None:
    ours, data = nb.NCEM(pretrain_epochs=0, random_state=0, **_EPOCHS), prepare("rcv1subset1")
    loads = [partial(real_fold, data, fold) for fold in range(folds)]
    fast, slow = np.sum(
        [[measure(m, load).fit_seconds for m in (ours, PlainEnergy(ours))] for load in loads], axis=0
    )
    print(f"\nAn NCEM epoch on rcv1subset1 is {slow / fast:.1f} times as fast as plain torch's.")


def _decoding(load: Callable[[], Fold]) -> dict[str, float]:
    X, Y, test_X, _ = load()
    model, times = nb.ExactNCEM(input_dropout=0.15, stop_epoch=14, random_state=0).fit(X, Y), {}
    for objective in ("example_f1", "subset_accuracy"):
        model.predict(test_X[:2], objective=objective)
        started = time.process_time()
        model.predict(test_X, objective=objective)
        times[objective] = (time.process_time() - started) / test_X.shape[0]
    return times


def decoders() -> None:
    header("ExactNCEM's decoder on bibtex", "Milliseconds a row")
    for objective, seconds in in_own_process(_decoding, partial(real_fold, prepare("bibtex"), 0)).items():
        row(objective, f"{1000 * seconds:.1f}")


def scale() -> None:
    model = nb.NCEM(max_epochs=5, pretrain_epochs=2, batch_size=100, random_state=0)
    small, large = (measure(model, partial(synthetic_fold, rows)) for rows in (14_000, 140_000))
    wide = measure(model, partial(real_fold, prepare("rcv1subset1"), 0, all_features=True))
    header("NCEM on", "Fit, s", "Peak, MB", "Added by the fit, MB")
    for name, run in (
        ("14,000 x 500", small),
        ("140,000 x 500", large),
        ("5,400 x 47,236 (1,020 MB if dense)", wide),
    ):
        row(name, f"{run.fit_seconds:.2f}", f"{run.peak_mb:.0f}", f"{run.added_mb:.0f}")
    time, memory = large.fit_seconds / small.fit_seconds, large.peak_mb / small.peak_mb
    print(f"\nTen times the rows take {time:.1f} times the time and {memory:.1f} times the peak memory.")


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m benchmarks", description="Time each method beside a plain version."
    )
    parser.add_argument("--datasets", nargs="*", default=DATASETS)
    parser.add_argument("--methods", nargs="+", default=list(METHODS), choices=METHODS)
    parser.add_argument("--folds", type=int, default=2, help="folds to average over (default: %(default)s)")
    parser.add_argument(
        "--no-scaling", action="store_true", help="skip the runs on many rows and many features"
    )
    arguments = parser.parse_args()
    print(f"One thread of: {hardware()}")
    compare(arguments.datasets, arguments.methods, arguments.folds)
    epoch(arguments.folds)
    decoders()
    if not arguments.no_scaling:
        scale()
