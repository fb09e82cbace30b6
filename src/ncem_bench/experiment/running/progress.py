"""Show how many of a run's fits are done, and how far the long ones have come."""

import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from ncem_bench.experiment.plan.fits import FitPlan
from ncem_bench.experiment.running.console import say
from ncem_bench.experiment.store.files import failure_path, fit_path
from ncem_bench.models.progress import MARK

_LONGEST_LINE = 200


class Progress:
    """Watches the store from a background thread, so it works whichever executor runs the jobs."""

    def __init__(self, folds: list[tuple[FitPlan, int]]) -> None:
        self._waiting = [(fit.folder, fold) for fit, fold in folds]
        self._long = {fit.folder: fit for fit, _ in folds if fit.abilities.pretrained_model}
        self._began = time.time()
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

    def _within_fits(self) -> str:
        """What the jobs of this run have last written to their logs, if that is their progress."""
        reports = []
        for folder in sorted(self._long.keys() & {folder for folder, _ in self._waiting}):
            for log in sorted(folder.glob("*.log")):
                with suppress(OSError), log.open("rb") as stream:
                    status, fit = log.stat(), self._long[folder]
                    stream.seek(max(0, status.st_size - _LONGEST_LINE))
                    last = stream.read().decode(errors="replace").rstrip().rpartition("\n")[2]
                    if MARK in last and status.st_mtime >= self._began:
                        reports.append(f"{fit.method} on {fit.data.name}: {last.partition(MARK)[2]}")
        return "; ".join(reports)

    def _watch(self) -> None:
        from tqdm import tqdm

        total, form, shown = (
            len(self._before),
            "{percentage:3.0f}%|{bar:30}| {n} of {total} fits in {elapsed}{postfix}",
            (0, ""),
        )
        # A file gets a line now and then, in place of a bar that redraws itself.
        with tqdm(total=total, bar_format=form, file=sys.stderr, disable=None) as bar:
            while not self._stopped.is_set():
                started, bar.n = time.monotonic(), self._count()
                within = self._within_fits()
                if not bar.disable:
                    bar.set_postfix_str(within)
                elif (bar.n, within) != shown:
                    shown = bar.n, within
                    say(f"{bar.n} of {total} fits done{f'; {within}' if within else ''}")
                self._stopped.wait(max(30 if bar.disable else 1, 50 * (time.monotonic() - started)))
            bar.n, bar.postfix = self._count(), None
