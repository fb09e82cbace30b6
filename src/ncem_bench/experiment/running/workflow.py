"""The jobs that a run of the workflow needs, and what happens as it starts and ends.

The store, and not Snakemake, knows what is still to do. So a job that downloads, reads or trains exists only while
its work is undone, and its output is a small file in a folder of this run, which holds its errors.
"""

import shutil
import signal
import sys
import threading
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ncem_bench.data.definitions import is_url, path_list
from ncem_bench.errors import InputError
from ncem_bench.experiment.fitting.record import Record
from ncem_bench.experiment.plan.data import DataPlan, slug
from ncem_bench.experiment.plan.experiment import Plan
from ncem_bench.experiment.plan.fits import FitPlan
from ncem_bench.experiment.running import console, warm
from ncem_bench.experiment.running.fine_tuning import before_fine_tuning
from ncem_bench.experiment.running.lock import lock_folder
from ncem_bench.experiment.running.preparing import download, forget_prepared, needs_download
from ncem_bench.experiment.running.progress import Progress
from ncem_bench.experiment.running.schedule import Job, group_folds, name_folds, seconds_of_a_fold
from ncem_bench.experiment.scoring.freshness import are_current
from ncem_bench.experiment.store.files import put
from ncem_bench.experiment.store.lookup import get, lacking_folds
from ncem_bench.own_code import describe_error

_RUNS = Path(".snakemake/runs")
_HAS_SIDE_CLAIMS = "side-claims"  # tells a cluster's nodes, which do not see the targets
_DEFAULT_JOBS_PER_SECOND = 100
_INTERRUPTED = 130


@dataclass(frozen=True)
class Unwatched:
    """A rule parameter that Snakemake need not compare with the last run's. It skips dataclasses."""

    value: Any


class Run:
    """Made each time the Snakefile is read. Until `start` it changes nothing."""

    def __init__(self, plan: Plan, is_main: bool) -> None:
        """Only the main process plans jobs. A cluster's node reads the Snakefile too, but is told its job."""
        self.plan, self._is_main = plan, is_main
        # A killed run leaves its folder behind, and its files must not pass for this run's.
        self.folder = _RUNS / str(max((int(path.name) for path in _RUNS.glob("[0-9]*")), default=0) + is_main)
        self._jobs: dict[str, list[Job]] = {}
        self._unready: list[str] = []
        self._needs_scoring = False
        if plan.config.get("reuse"):
            from ncem_bench.experiment.store.reuse import find_reusable  # This needs pandas.

            find_reusable(plan)
        if is_main:
            self._lacking = {name: lacking_folds(fit) for name, fit in plan.fits.items() if not fit.reused}
            plan.check_methods(plan.fits[name] for name, folds in self._lacking.items() if folds)
            console.show_data_faults(plan)

    def plan_jobs(self, side_claims: bool, forced: Collection[str], cores: int) -> None:
        """Snakemake knows its targets only after it has read the Snakefile. `forced` names rules to run regardless."""
        plan, self._forced = self.plan, forced
        if not (side_claims if self._is_main else (self.folder / _HAS_SIDE_CLAIMS).exists()):
            plan.leave_out_side_claims()
        if not self._is_main:
            return
        for name, repeats in plan.repeats.items():
            self._unready += [name] * ("read_dataset" in forced or not all(data.facts() for data in repeats))
        pending: dict[str, list[int]] = {}
        for name, fit in plan.fits.items():
            # A job looks in the store again once its data and its sources are made, and may find nothing to do.
            folds = {fold for source in fit.sources for fold in pending.get(source.id, [])}
            folds.update(
                fit.data.folds
                if {"read_dataset", "train_folds"} & set(forced)
                else self._lacking.get(name, [])
            )
            if folds and not fit.reused:
                pending[name] = sorted(folds)
        seconds = {name: seconds_of_a_fold(plan.fits[name]) for name in pending}
        self._jobs = group_folds(pending, seconds, cores, plan.config.get("folds_per_job"))
        self._needs_scoring = bool(self._unready or pending or forced or not are_current(plan))

    def downloads(self, *datasets: DataPlan) -> list[str]:
        """They run where the run was started, since compute nodes often have no network."""
        is_forced = "download_dataset" in self._forced
        wanted = (
            data
            for data in datasets
            if needs_download(data) or (data.receipt and is_forced) or (data.embedding and not data.is_read)
        )
        return [f"{self.folder}/download/{data.id}" for data in wanted if data.name in self._unready]

    def readings(self, *datasets: DataPlan) -> list[str]:
        return [f"{self.folder}/read/{data.id}" for data in datasets if data.name in self._unready]

    def trainings(self, fits: Collection[FitPlan], folds: Collection[int] | None = None) -> list[str]:
        return [
            f"{self.folder}/train/{fit.id}/folds-{name_folds(job.folds)}"
            for fit in fits
            for job in self._jobs.get(fit.id, [])
            if folds is None or set(folds) & set(job.folds)
        ]

    def scorings(self) -> list[str]:
        return [f"{self.folder}/score/{slug(name)}.json" for name in self.plan.repeats if self._needs_scoring]

    def priority(self, fit: FitPlan, folds: list[int]) -> int:
        """The longest jobs go first, which leaves short ones to fill the cores at the end."""
        return round(sum(job.seconds for job in self._jobs.get(fit.id, []) if job.folds == folds))

    def start(self, training: list[tuple[FitPlan, list[int]]], is_local: bool, scheduler: Any) -> None:
        """`training` has the jobs that the targets ask for."""
        self._interrupted = _watch_for_interruption()
        self._lock = lock_folder()
        _check_devices({fit.device for fit, _ in training if "device" in fit.abilities.settings}, is_local)
        if is_local:
            drop_default_rate_limit(scheduler)
            warm.allow()
        for folder in set(_RUNS.glob("*")) - {self.folder}:
            shutil.rmtree(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        if "side_claims" in self.plan.tables:
            (self.folder / _HAS_SIDE_CLAIMS).touch()
        for data in self.plan.datasets if "read_dataset" in self._forced else []:
            forget_prepared(data)
        # One download now, so that having no network gives one message instead of one for each data set.
        remote = (data for data in self.plan.datasets if any(map(is_url, path_list(data.definition))))
        if first := next(filter(needs_download, remote), None):
            download(first)
        before_fine_tuning(training, is_local)
        folds = [(fit, fold) for fit, folds in training for fold in folds]
        for fit, fold in folds if "train_folds" in self._forced else []:
            put(fit.folder, fold, Record("failed", "It was to be trained again, but its job did not run."))
        console.forget_warnings()
        console.show_reuse(self.plan)
        self._progress = Progress([(fit, fold) for fit, fold in folds if not get(fit, fold).serves])

    def finish(self, has_report: bool) -> None:
        """After a run in which every job ended by itself. It fails if any of them reported an error."""
        self._progress.stop()
        outcomes = (
            path for step in ("download", "read", "train") for path in (self.folder / step).rglob("*")
        )
        has_errors = any(path.is_file() and path.stat().st_size for path in outcomes)
        has_scored = (self.folder / "score").exists()
        shutil.rmtree(self.folder)
        if has_report:
            console.show_results(self.plan)
        if (has_scored and console.show_unfinished(self.plan)) or has_errors:
            sys.exit(1)

    def finish_after_error(self, wants_tables: bool, wants_report: bool) -> None:
        """Snakemake runs nothing after a job that was killed, as by a cluster's limits, so score here."""
        self._progress.stop()
        if self._interrupted.is_set():
            sys.exit(_INTERRUPTED)
        if not wants_tables:
            return
        from ncem_bench.experiment.scoring.gather import write_results
        from ncem_bench.experiment.scoring.reporting import rebuild

        is_scored = all(Path(path).exists() for path in (*self.scorings(), f"{self.plan.results}/folds.csv"))
        try:
            if not is_scored:
                write_results(self.plan, {})
            if wants_report and not is_scored:
                rebuild(self.plan.results)
                console.show_results(self.plan)
        except Exception as error:
            console.say(f"Error: {describe_error(error)}")
        console.show_unfinished(self.plan)


def _check_devices(devices: set[str], is_local: bool) -> None:
    """A cluster's login node need not have the device that its jobs use."""
    for device in devices - {"cpu", "auto"}:
        if not is_local:
            if device.partition(":")[2].strip("0"):
                raise InputError(
                    f"Config: a cluster gives each job one GPU, so there is no '{device}'. Use `device: cuda`."
                )
            continue
        from ncem_bench.models._nn.ops import resolve_device

        try:
            resolve_device(device)
        except ValueError as error:
            raise InputError(f"Config: {error}") from error


def drop_default_rate_limit(scheduler: Any) -> None:
    """Keep Snakemake idle while jobs run on this machine. A stricter limit is the user's, and stays.

    Under a rate limit, each job that ends leaves its scheduler one more timer that wakes it every second for the
    rest of the run, which takes processor time from training. No flag turns the limit off.
    """
    limiter = getattr(scheduler, "job_rate_limiter", None)
    if limiter and limiter.max_jobs >= _DEFAULT_JOBS_PER_SECOND * limiter.timespan:
        scheduler.job_rate_limiter = None


def _watch_for_interruption() -> threading.Event:
    """Snakemake ends a run that the user stopped just as it ends one that failed."""
    interrupted = threading.Event()

    def note_then(handler: Any, *arguments: Any) -> None:
        interrupted.set()
        handler(*arguments)

    for number in (signal.SIGINT, signal.SIGTERM):
        if callable(handler := signal.getsignal(number)):
            signal.signal(number, partial(note_then, handler))
    return interrupted
