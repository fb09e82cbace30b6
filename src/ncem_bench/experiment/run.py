"""What happens as a run starts and ends."""

import errno
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import filelock

from ncem_bench.data.definitions import is_url, path_list
from ncem_bench.errors import InputError
from ncem_bench.experiment import store
from ncem_bench.experiment.fits import DOWNLOADS, FitPlan
from ncem_bench.experiment.jobs import describe_error
from ncem_bench.experiment.plan import Plan
from ncem_bench.report.known_faults import corruption_notice

BAD_INPUT = 2
_DEFAULT_JOBS_PER_SECOND = 100

_held_locks: list[filelock.BaseFileLock] = []


@contextmanager
def one_line_errors() -> Iterator[None]:
    """Stop with the message of an InputError, and no traceback."""
    try:
        yield
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        raise SystemExit(BAD_INPUT) from None


def lock_folder() -> None:
    """Refuse a second run in this folder. Unlike Snakemake's own lock, this one ends with its process."""
    path = Path(".snakemake/ncem-bench.lock")
    path.parent.mkdir(exist_ok=True)
    try:
        _held_locks.append(_acquire(path))
    except filelock.Timeout:
        raise InputError(
            f"Another run is already working in {Path.cwd()}. Wait for it to end, or stop it."
        ) from None
    for folder in ("data", "results"):
        # Left by a run that was killed while writing.
        for leftover in Path(folder).rglob(".partial-*"):
            if leftover.is_file():
                leftover.unlink(missing_ok=True)


def _acquire(path: Path) -> filelock.BaseFileLock:
    lock: filelock.BaseFileLock = filelock.FileLock(path)
    try:
        lock.acquire(timeout=0)
    except OSError as error:
        # The library does without flock where that is not implemented, but not where it has no locks to give.
        if error.errno not in (errno.ENOLCK, errno.EOPNOTSUPP):
            raise
        (lock := filelock.SoftFileLock(path.with_suffix(".soft-lock"))).acquire(timeout=1)
    return lock


def check_devices(fits: list[FitPlan]) -> None:
    """For a run on this machine. A cluster's login node need not have the device that its jobs use."""
    for device in {fit.device for fit in fits if fit.neural or fit.code.source.files} - {"cpu", "auto"}:
        from ncem_bench.models._nn.ops import resolve_device

        try:
            resolve_device(device)
        except ValueError as error:
            raise InputError(f"Config: {error}") from error


def warn_of_corrupt_data(plan: Plan) -> None:
    if notice := corruption_notice({data.name: data.definition for data in plan.datasets}):
        _say(f"Warning: {notice}")


def drop_default_rate_limit(scheduler: Any) -> None:
    """Keep Snakemake idle while jobs run on this machine. A stricter limit is the user's, and stays.

    Under a rate limit, each job that ends leaves its scheduler one more timer that wakes it every second for the
    rest of the run, which takes processor time from training. No flag turns the limit off.
    """
    limiter = getattr(scheduler, "job_rate_limiter", None)
    if limiter and limiter.max_jobs >= _DEFAULT_JOBS_PER_SECOND * limiter.timespan:
        scheduler.job_rate_limiter = None


def fetch_first_download(plan: Plan) -> None:
    """Get one missing data set now, so that having no network gives one message instead of one for each set."""
    for data in plan.datasets:
        if (
            any(map(is_url, path_list(data.definition)))
            and data.receipt
            and not any(Path(path).exists() for path in (data.receipt, data.prepared))
        ):
            from ncem_bench.data.download.fetch import obtain

            obtain(data.definition, Path(data.receipt).parent, data.mirror, DOWNLOADS)
            return


def print_reuse(plan: Plan, fits: list[FitPlan]) -> None:
    """Name each folder under `reuse`, also one that gives nothing: the user expects it to save time."""
    fits = [fit for fit in fits if not fit.data.repeat]
    sources = [fit.reused.folder for fit in fits if fit.reused]
    for folder in plan.config.get("reuse", []):
        _say(f"Reusing {sources.count(folder)} of {len(fits)} (data set, method) pairs from {folder}.")
    refused: dict[tuple[str, str], list[str]] = {}
    for fit in (fit for fit in fits if fit.why_not_reused):
        refused.setdefault((fit.method, fit.why_not_reused), []).append(fit.data.name)
    for (method, reason), datasets in refused.items():
        _say(f"Not reusing {method} on {', '.join(datasets)}: {reason}.")


def mark_for_retraining(fit: FitPlan, folds: list[int]) -> None:
    """For a job that Snakemake forces. The old fits stay on disk until new ones replace them."""
    for fold in folds:
        store.note_failure(fit.folder, fold, "It was to be trained again, but its job did not run.")


def watch_for_interruption() -> threading.Event:
    """Snakemake ends a run that the user stopped just as it ends one that failed."""
    interrupted = threading.Event()

    def note_then(handler: Any, *arguments: Any) -> None:
        interrupted.set()
        handler(*arguments)

    for number in (signal.SIGINT, signal.SIGTERM):
        if callable(handler := signal.getsignal(number)):
            signal.signal(number, partial(note_then, handler))
    return interrupted


def report_failures(plan: Plan, tables: list[str], with_report: bool) -> None:
    from ncem_bench.experiment.salvage import write_what_finished

    try:
        unfinished = write_what_finished(plan, tables, with_report)
    except Exception as error:
        _say(f"Error: the results of the jobs that finished could not be written: {describe_error(error)}")
        return
    if Path(plan.results, "report.html").exists():
        print_results(plan)
    if unfinished:
        _say(
            f"{len(unfinished)} of the fits did not finish: {plan.results}/status.csv says which, and why. "
            "The same command tries just those again."
        )


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def print_results(plan: Plan) -> None:
    ranks = Path(plan.results, "tables", "ranks.md")
    print(
        f"\n{ranks.read_text(encoding='utf-8')}\nThe report is {plan.results}/report.html",
        flush=True,
    )
