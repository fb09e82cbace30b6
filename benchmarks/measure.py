"""Time one fit in a process of its own, on one thread."""

import multiprocessing
import os
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple

from ncem_bench.experiment.fitting.machine import peak_mb
from ncem_bench.metrics import average_precision

Fold = tuple[Any, Any, Any, Any]  # training X and Y, test X and Y

_WARM_UP_ROWS = 200


class Measurement(NamedTuple):
    """Seconds are processor time, which other work on the machine disturbs least."""

    fit_seconds: float
    predict_seconds: float
    peak_mb: float
    added_mb: float  # the peak, less what the process held before the fit
    average_precision: float


def _measure(model: Any, load: Callable[[], Fold]) -> Measurement:
    X, Y, test_X, test_Y = load()
    # Loading libraries and compiled kernels is paid once a process, not once a fit.
    model.fit(X[:_WARM_UP_ROWS, :500], Y[:_WARM_UP_ROWS, :3]).predict_proba(test_X[:5, :500])
    before, started = peak_mb(), time.process_time()
    model.fit(X, Y)
    fitted = time.process_time()
    scores = model.predict_proba(test_X)
    seconds = fitted - started, time.process_time() - fitted
    return Measurement(*seconds, peak_mb(), peak_mb() - before, average_precision(test_Y, scores))


def measure(model: Any, load: Callable[[], Fold]) -> Measurement:
    return in_own_process(_measure, model, load)


def in_own_process(work: Callable[..., Any], *arguments: Any) -> Any:
    os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"))
    # A fork server is small, so a child does not inherit this process's peak memory.
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(work, *arguments).result()
