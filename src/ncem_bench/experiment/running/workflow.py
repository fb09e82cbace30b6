"""What happens as a run of the workflow starts and ends. `needed_jobs` says what it does in between."""

import shutil
import signal
import sys
import threading
from functools import partial
from pathlib import Path
from typing import Any

from ncem_bench.errors import ConfigError
from ncem_bench.experiment.plan.experiment import Plan
from ncem_bench.experiment.plan.fits import FitPlan
from ncem_bench.experiment.plan.label_size import check_fits_suit_labels
from ncem_bench.experiment.running import console, warm
from ncem_bench.experiment.running.discarding import discard, discard_overtaken
from ncem_bench.experiment.running.early_tables import EarlyTables
from ncem_bench.experiment.running.fine_tuning import before_fine_tuning
from ncem_bench.experiment.running.lock import lock_folder
from ncem_bench.experiment.running.needed_jobs import NeededJobs, Request
from ncem_bench.experiment.running.preparing import download_any, forget_download, forget_prepared
from ncem_bench.experiment.running.progress import Progress
from ncem_bench.experiment.running.watcher import Watcher
from ncem_bench.experiment.store.lookup import get, lacking_folds, overtaken_folds
from ncem_bench.own_code import describe_error

_RUNS = Path(".snakemake/runs")
_HAS_SIDE_CLAIMS = "side-claims"  # tells a cluster's nodes, which do not see the targets
_DEFAULT_JOBS_PER_SECOND = 100
_INTERRUPTED = 130


class Run:
    """Made each time the Snakefile is read. Until `start` it changes nothing."""

    def __init__(self, plan: Plan, is_main: bool) -> None:
        """Only the main process plans jobs. A cluster's node reads the Snakefile too, but is told its job."""
        self.plan = plan
        self._is_main = is_main
        # A killed run leaves its folder behind, and its files must not pass for this run's.
        latest = max((int(path.name) for path in _RUNS.glob("[0-9]*")), default=0)
        self.folder = _RUNS / str(latest + 1 if is_main else latest)
        self.written = f"{self.folder}/written"  # the output of the job that writes the results
        self._watchers: list[Watcher] = []
        if plan.config.get("reuse"):
            from ncem_bench.experiment.store.reuse import find_reusable  # This needs pandas.

            find_reusable(plan)
        if is_main:
            to_train = {name: fit for name, fit in plan.fits.items() if not fit.reused}
            self._overtaken = {name: overtaken_folds(fit) for name, fit in to_train.items()}
            self._undone = {
                name: {*lacking_folds(fit), *self._overtaken[name]} for name, fit in to_train.items()
            }
            plan.check_methods(fit for name, fit in to_train.items() if self._undone[name])
            check_fits_suit_labels(plan.fits.values())
            console.show_data_faults(plan)

    def plan_jobs(self, request: Request) -> NeededJobs:
        """Snakemake knows its targets only after it has read the Snakefile."""
        has_side_claims = request.side_claims if self._is_main else (self.folder / _HAS_SIDE_CLAIMS).exists()
        if not has_side_claims:
            self.plan.leave_out_side_claims()
        if not self._is_main:
            return NeededJobs(self.plan, self.folder, request)
        return NeededJobs.of(self.plan, self.folder, request, self._undone)

    def start(
        self,
        jobs: NeededJobs,
        training: list[tuple[FitPlan, list[int]]],
        writes: bool,
        is_local: bool,
        scheduler: Any,
    ) -> None:
        """`training` has the jobs that the targets ask for, and `writes` is whether they ask for results."""
        self._writes = writes
        self._with_report = jobs.request.report
        self._had_scores = self.plan.has_earlier_scores()
        self._interrupted = _watch_for_interruption()
        self._lock = lock_folder()
        _check_devices({fit.device for fit, _ in training if "device" in fit.abilities.settings}, is_local)
        if is_local:
            drop_default_rate_limit(scheduler)
            warm.allow()
        self._make_folder()
        for data in self.plan.datasets:
            if jobs.request.reads_again:
                forget_prepared(data)
            if jobs.request.downloads_again:
                forget_download(data)
        if writes:
            shutil.rmtree(self.plan.unfinished, ignore_errors=True)
        download_any(self.plan.datasets)
        before_fine_tuning(training, is_local)
        folds = [(fit, fold) for fit, folds_of_job in training for fold in folds_of_job]
        if jobs.request.trains_again:
            for fit, fold in folds:
                discard(fit, fold)
        else:
            for fit in dict.fromkeys(fit for fit, _ in training):
                discard_overtaken(fit, self._overtaken[fit.id])
        console.forget_warnings()
        console.show_reuse(self.plan)
        self._start_watching(jobs, folds)

    def _make_folder(self) -> None:
        for folder in set(_RUNS.glob("*")) - {self.folder}:
            shutil.rmtree(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        if "side_claims" in self.plan.tables:
            (self.folder / _HAS_SIDE_CLAIMS).touch()

    def _start_watching(self, jobs: NeededJobs, folds: list[tuple[FitPlan, int]]) -> None:
        if to_train := [(fit, fold) for fit, fold in folds if not get(fit, fold).serves]:
            self._watchers.append(Progress(to_train))
        # With nothing to train, the report itself is as early.
        if self._writes and folds:
            files = dict(zip(self.plan.repeats, map(Path, jobs.scorings()), strict=True))
            self._watchers.append(EarlyTables(self.plan, files))
        for watcher in self._watchers:
            watcher.start()

    def finish(self) -> None:
        """After a run in which every job ended by itself. It fails if any of them reported an error."""
        self._stop_watching()
        # A scoring job's output holds its scores, and any other job's holds its errors.
        outcomes = (path for path in self.folder.rglob("*") if path.parent != self.folder / "score")
        has_errors = any(path.is_file() and path.stat().st_size for path in outcomes)
        was_written = self._writes and not Path(self.written).stat().st_size
        shutil.rmtree(self.folder)
        is_whole = self._show_outcome(was_written) if self._writes else True
        if has_errors or not is_whole:
            sys.exit(1)

    def finish_after_error(self) -> None:
        """Snakemake runs nothing after a job that was killed, as by a cluster's limits, so write the results here."""
        self._stop_watching()
        if self._interrupted.is_set():
            console.say("The run was stopped. Its finished fits are kept, and the same command carries on.")
            sys.exit(_INTERRUPTED)
        if not self._writes:
            return
        from ncem_bench.experiment.scoring.publishing import publish_results

        try:
            publish_results(self.plan, {}, self._with_report)
        except Exception as error:
            console.say(f"Error: {describe_error(error)}")
            self._show_outcome(was_written=False)
        else:
            self._show_outcome(was_written=True)

    def _stop_watching(self) -> None:
        for watcher in self._watchers:
            watcher.stop()

    def _show_outcome(self, was_written: bool) -> bool:
        """Say where the results are, and never show an earlier run's as this one's. Return whether they are whole."""
        plan = self.plan
        was_set_aside = (plan.unfinished / "status.csv").exists()
        if self._had_scores and (was_set_aside or not was_written):
            console.show_unfinished(plan.unfinished)
            console.say(f"This run failed, so {plan.results} still holds the results of the one before.")
            return False
        if was_written:
            shutil.rmtree(plan.unfinished, ignore_errors=True)
        if was_written and self._with_report and (plan.results / "report.html").exists():
            console.show_results(plan)
        lacks_fits = console.show_unfinished(plan.results)
        return was_written and not lacks_fits


def _check_devices(devices: set[str], is_local: bool) -> None:
    """A cluster's login node need not have the device that its jobs use."""
    for device in devices - {"cpu", "auto"}:
        if not is_local:
            is_the_first_gpu = device.partition(":")[2] in ("", "0")
            if not is_the_first_gpu:
                raise ConfigError(
                    f"a cluster gives each job one GPU, so there is no '{device}'. Use `device: cuda`.",
                    "device",
                )
            continue
        from ncem_bench.models._nn.ops import resolve_device

        try:
            resolve_device(device)
        except ValueError as error:
            raise ConfigError(str(error), "device") from error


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
        handler = signal.getsignal(number)
        if callable(handler):
            signal.signal(number, partial(note_then, handler))
    return interrupted
