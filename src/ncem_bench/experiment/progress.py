"""Tell the console how many folds are done, and roughly how long the rest will take."""

import sys
import threading
from collections import Counter
from pathlib import Path

from ncem_bench.experiment.fits import FitPlan
from ncem_bench.experiment.store import failure_path, fit_path, open_fit

_SECONDS_BETWEEN_LOOKS = 20


def seconds_left(
    seconds: dict[tuple[str, str], list[float]], n_folds: dict[tuple[str, str], int], sizes: dict[str, int]
) -> float | None:
    """Core-seconds of training to come, given the times of the folds done for each (data set, method).

    A pair with no fold done yet is taken to cost, per row, what its method has cost so far, or else what all have.
    """

    def seconds_per_row(method: str | None) -> float | None:
        done = [
            (sum(times), len(times) * sizes[data])
            for (data, name), times in seconds.items()
            if method in (None, name)
        ]
        rows = sum(size for _, size in done)
        return sum(time for time, _ in done) / rows if rows else None

    overall = seconds_per_row(None)
    if overall is None:
        return None
    return sum(
        (n_folds[data, name] - len(times))
        * (sum(times) / len(times) if times else sizes[data] * (seconds_per_row(name) or overall))
        for (data, name), times in seconds.items()
    )


class Progress:
    """Watches the store from a background thread, so it works whichever executor runs the jobs."""

    def __init__(self, fits: list[FitPlan], cores: int) -> None:
        self._fits, self._cores = fits, cores
        self._seconds: dict[Path, float] = {}
        self._rows: dict[str, int] = {}

    def start(self) -> None:
        if self._fits:
            threading.Thread(target=self._watch, daemon=True).start()

    def line(self) -> str:
        seconds: dict[tuple[str, str], list[float]] = {}
        folds = Counter[tuple[str, str]]()
        for fit in self._fits:
            seconds.setdefault((fit.data.name, fit.method), []).extend(self._times(fit))
            folds[fit.data.name, fit.method] += len(fit.data.folds)
        done, wanted = sum(map(len, seconds.values())), folds.total()
        sizes = {fit.data.name: self._count_rows(fit) for fit in self._fits}
        left = seconds_left(seconds, folds, sizes)
        if left is None or done == wanted:
            return f"Progress: {done} of {wanted} folds done."
        return f"Progress: {done} of {wanted} folds done, about {max(1, round(left / self._cores / 60))} min left."

    def _watch(self) -> None:
        shown, pause = "", threading.Event()
        while not pause.wait(_SECONDS_BETWEEN_LOOKS):
            try:
                line = self.line()
            except (OSError, ValueError):
                continue  # a damaged file is the business of the job that needs it
            if line != shown:
                print(shown := line, file=sys.stderr, flush=True)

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
