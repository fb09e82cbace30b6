"""Show how many fits are done, and roughly how long the rest will take."""

import math
import statistics
import sys
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from ncem_bench.experiment.fits import FitPlan
from ncem_bench.experiment.store import failure_path, fit_path, open_fit

Pair = tuple[str, str]  # a data set and a method

# A first guess at each estimator's cost with its built-in search, against NNet's. The run's own times replace it.
_USUAL_COST = {
    **{"NNet": 1.0, "NCEM": 0.7, "CRBM": 0.27, "ECC": 0.15, "LEAD": 0.17, "LIFT": 0.13, "DBM": 3.0},
    **{"ExactNCEM": 0.7, "MLP": 0.8, "CGMVAE": 15.0, "Forest": 1.2, "KernelRidge": 0.25, "RAkEL": 0.4},
    **{"MLkNN": 0.2, "BRLogistic": 0.04},
}
_UNKNOWN_COST = 0.5


def usual_cost(estimator: str) -> float:
    return _USUAL_COST.get(estimator.removeprefix("ncem_bench."), _UNKNOWN_COST)


def seconds_left(
    seconds: dict[Pair, list[float]], n_folds: dict[Pair, int], rows: dict[str, int], costs: dict[str, float]
) -> float | None:
    """Core-seconds of training to come, given the times of the folds done for each pair.

    A fold is taken to cost a factor for its method times one for its data set. The latter starts from the square
    root of the rows, since a small set is validated on more splits.
    """
    done = {pair: sum(times) / len(times) for pair, times in seconds.items() if sum(times)}
    if not done:
        return None
    factors = [{name: math.sqrt(count) for name, count in rows.items()}, dict(costs)]

    def expected(pair: Pair) -> float:
        return factors[0][pair[0]] * factors[1][pair[1]]

    def error(side: int, name: str) -> float:
        """Held towards 1 by half a typical pair, so that one tiny fit does not speak for the large ones."""
        pairs = [pair for pair in seconds if pair[side] == name]
        typical = statistics.mean(map(expected, pairs)) / 2
        return (typical + sum(done.get(pair, 0) for pair in pairs)) / (
            typical + sum(expected(pair) for pair in pairs if pair in done)
        )

    scale = sum(done.values()) / sum(map(expected, done))
    factors[0] = {name: factor * scale for name, factor in factors[0].items()}
    for side in (0, 1, 0, 1):
        factors[side] = {name: factor * error(side, name) for name, factor in factors[side].items()}
    return sum(
        (n_folds[pair] - len(times)) * done.get(pair, expected(pair)) for pair, times in seconds.items()
    )


class Progress:
    """Watches the store from a background thread, so it works whichever executor runs the jobs."""

    def __init__(self) -> None:
        self._seconds: dict[Path, float] = {}
        self._rows: dict[str, int] = {}
        self._stopped, self._thread = threading.Event(), threading.Thread(target=self._watch, daemon=True)

    def start(self, fits: list[FitPlan], cores: int) -> None:
        self._fits, self._cores = [fit for fit in fits if fit.task["method"]["estimator"]], cores
        if self._fits:
            self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        if self._thread.is_alive():
            self._thread.join()

    def _watch(self) -> None:
        from tqdm import tqdm

        total, shown = sum(len(fit.data.folds) for fit in self._fits), 0
        form = "{percentage:3.0f}%|{bar:30}| {n} of {total} fits in {elapsed}{postfix}"
        # A file gets a line now and then, in place of a bar that redraws itself.
        with tqdm(total=total, bar_format=form, file=sys.stderr, disable=None) as bar:
            while not self._stopped.is_set():
                started = time.monotonic()
                with suppress(
                    OSError, ValueError
                ):  # A damaged file is the business of the job that needs it.
                    bar.n, estimate = self._look()
                    if not bar.disable:
                        bar.set_postfix_str(estimate)
                    elif bar.n != shown:
                        shown = bar.n
                        print(
                            ", ".join(filter(None, [f"{shown} of {total} fits done", estimate])),
                            file=sys.stderr,
                        )
                self._stopped.wait(max(30 if bar.disable else 1, 50 * (time.monotonic() - started)))
            with suppress(OSError, ValueError):
                bar.n, bar.postfix = self._look()[0], ""

    def _look(self) -> tuple[int, str]:
        seconds: dict[Pair, list[float]] = {}
        folds = Counter[Pair]()
        for fit in self._fits:
            seconds.setdefault((fit.data.name, fit.method), []).extend(self._times(fit))
            folds[fit.data.name, fit.method] += len(fit.data.folds)
        rows = {fit.data.name: self._count_rows(fit) for fit in self._fits}
        costs = {fit.method: usual_cost(fit.task["method"]["estimator"]) for fit in self._fits}
        left = (seconds_left(seconds, folds, rows, costs) or 0) / self._cores
        estimate = (
            f"about {round(left / 60)} min left" if left > 90 else f"about {math.ceil(left / 5) * 5} s left"
        )
        return sum(map(len, seconds.values())), estimate if left else ""

    def _times(self, fit: FitPlan) -> list[float]:
        paths = [
            fit_path(fit.folder, fold)
            for fold in fit.data.folds
            if not failure_path(fit.folder, fold).exists()
        ]
        for path in paths:
            if path not in self._seconds and path.exists():
                record = open_fit(path, with_arrays=False)[1]
                self._seconds[path] = (record["fit_seconds"] or 0) + (record["predict_seconds"] or 0)
        return [self._seconds[path] for path in paths if path in self._seconds]

    def _count_rows(self, fit: FitPlan) -> int:
        from ncem_bench.data.split import open_folds

        if fit.data.name not in self._rows and Path(fit.data.split_file).exists():
            self._rows[fit.data.name] = len(open_folds(fit.data.split_file))
        return self._rows.get(fit.data.name, max(self._rows.values(), default=1))
