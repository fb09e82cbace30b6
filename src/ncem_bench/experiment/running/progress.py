"""Show how many of a run's fits are done."""

import sys
import threading
import time
from pathlib import Path

from ncem_bench.experiment.plan.fits import FitPlan
from ncem_bench.experiment.running.console import say
from ncem_bench.experiment.store.files import failure_path, fit_path


class Progress:
    """Watches the store from a background thread, so it works whichever executor runs the jobs."""

    def __init__(self, folds: list[tuple[FitPlan, int]]) -> None:
        self._waiting = [(fit.folder, fold) for fit, fold in folds]
        self._stopped, self._thread = threading.Event(), threading.Thread(target=self._watch, daemon=True)
        # An older file is a stale fit that is still to be replaced.
        self._before = {place: self._written(*place) for place in self._waiting}
        if folds:
            self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        if self._thread.is_alive():
            self._thread.join()

    @staticmethod
    def _written(folder: Path, fold: int) -> int | None:
        is_done = fit_path(folder, fold).exists() and not failure_path(folder, fold).exists()
        return fit_path(folder, fold).stat().st_mtime_ns if is_done else None

    def _count(self) -> int:
        self._waiting = [
            place for place in self._waiting if self._written(*place) in (None, self._before[place])
        ]
        return len(self._before) - len(self._waiting)

    def _watch(self) -> None:
        from tqdm import tqdm

        total, form, shown = (
            len(self._before),
            "{percentage:3.0f}%|{bar:30}| {n} of {total} fits in {elapsed}",
            0,
        )
        # A file gets a line now and then, in place of a bar that redraws itself.
        with tqdm(total=total, bar_format=form, file=sys.stderr, disable=None) as bar:
            while not self._stopped.is_set():
                started, bar.n = time.monotonic(), self._count()
                bar.refresh()
                if bar.disable and bar.n != shown:
                    say(f"{(shown := bar.n)} of {total} fits done")
                self._stopped.wait(max(30 if bar.disable else 1, 50 * (time.monotonic() - started)))
            bar.n = self._count()
