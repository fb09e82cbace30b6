"""What happens as a run starts and ends."""

import fcntl
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from ncem_bench.errors import InputError
from ncem_bench.planning.plan import FitPlan, Plan

BAD_INPUT = 2
_DEFAULT_JOBS_PER_SECOND = 100

_held_locks: list[IO[str]] = []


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
    lock = path.open("w")
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        lock.close()
        raise InputError(
            f"Another run is already working in {Path.cwd()}. Wait for it to end, or stop it."
        ) from None
    _held_locks.append(lock)
    for folder in ("data", "results"):
        # Left by a run that was killed while writing.
        for partial in Path(folder).rglob(".partial-*"):
            if partial.is_file():
                partial.unlink(missing_ok=True)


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
            "url" in data.definition
            and data.receipt
            and not any(Path(path).exists() for path in (data.receipt, data.prepared))
        ):
            from ncem_bench.data.fetch import obtain

            obtain(data.definition, Path(data.receipt).parent, plan.mirror)
            return


def print_reuse(plan: Plan, fits: list[FitPlan]) -> None:
    """Name each folder under `reuse`, also one that gives nothing: the user expects it to save time."""
    sources = [finished.folder for finished in map(plan.reused, fits) if finished]
    for folder in plan.config.get("reuse", []):
        print(
            f"Reusing {sources.count(folder)} of {len(fits)} (data set, method) pairs from {folder}.",
            file=sys.stderr,
        )


def print_results(plan: Plan) -> None:
    ranks = Path(plan.results, "tables", "ranks.md")
    print(
        f"\n{ranks.read_text(encoding='utf-8')}\nResults are in {plan.results}/. Start with report.html.",
        flush=True,
    )
