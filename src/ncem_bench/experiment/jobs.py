"""The bodies of the workflow's data and training jobs. Each imports only what it needs."""

import hashlib
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ncem_bench.errors import InputError
from ncem_bench.files import StrPath, read_json, write_json

logger = logging.getLogger(__name__)


@contextmanager
def job(log: StrPath, what: str, threads: int = 1) -> Iterator[None]:
    """Send a job's messages to its log, hold it to its threads, and report a failure in one line."""
    # Snakemake limits OpenMP and BLAS, but not these.
    for name in ("LOKY_MAX_CPU_COUNT", "NUMBA_NUM_THREADS", "OMP_THREAD_LIMIT"):
        os.environ[name] = str(threads)
    Path(log).parent.mkdir(parents=True, exist_ok=True)
    logging.basicConfig(filename=log, format="%(asctime)s %(message)s", datefmt="%H:%M:%S", encoding="utf-8")
    logging.getLogger("ncem_bench").setLevel(logging.INFO)
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # on a full disk the job's own error says more than the log's
    try:
        yield
    except Exception as error:
        logger.exception("Failed.")
        where = "".join(f", {note}" for note in getattr(error, "__notes__", []))
        reason = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        sys.exit(f"Error: {what}{where}: {reason} (log: {log})")


def stamp(fits: list[str], output: StrPath) -> None:
    """Record the fits that an experiment's tables come from, in place of any earlier record."""
    for earlier in Path(output).parent.glob("plan-*.json"):
        earlier.unlink()
    write_json(output, {"fits": fits})


def download(definition: dict[str, Any], mirror: str | None, receipt: StrPath) -> None:
    from ncem_bench.data.fetch import obtain

    write_json(receipt, obtain(definition, Path(receipt).parent, mirror))


def prepare(definition: dict[str, Any], receipt: StrPath | None, prepared: StrPath) -> None:
    from ncem_bench.data.dataset import save_dataset
    from ncem_bench.data.definitions import source_identity
    from ncem_bench.data.load import read_definition
    from ncem_bench.planning.plan import key_of

    data = read_definition(read_json(receipt) if receipt else definition)
    if not Path(prepared).parent.name.endswith(key_of(source_identity(definition))):
        raise InputError("its files changed after the run began. Start the run again.")
    save_dataset(prepared, data)


def split(prepared: StrPath, settings: dict[str, Any], output: StrPath) -> None:
    from ncem_bench.data.dataset import open_dataset
    from ncem_bench.data.split import assign_folds, save_folds
    from ncem_bench.experiment.seeds import derive_seed

    seed = derive_seed(settings["seed"], "split")
    save_folds(output, assign_folds(open_dataset(prepared).Y, settings["folds"], settings["split"], seed))


def inputs_digest(prepared: StrPath, split_file: StrPath) -> str:
    """Identify the very rows and folds that a fit was made from."""
    from ncem_bench.data.dataset import stored_digest
    from ncem_bench.data.split import open_folds

    return hashlib.sha256(stored_digest(prepared).encode() + open_folds(split_file).tobytes()).hexdigest()


def train(
    prepared: StrPath,
    split_file: StrPath,
    task: dict[str, Any],
    folds: list[int],
    receipt: StrPath,
    base: str | dict[int, dict[str, Any]] | None,
) -> None:
    """Fit those of `folds` that the store lacks. Each is saved as it ends, so a killed job loses only one.

    For a variant, `base` is the receipt of its base method's job, or the settings that it chose on each fold.
    """
    from ncem_bench.data.dataset import open_dataset
    from ncem_bench.data.split import open_folds
    from ncem_bench.experiment.store import fit_path, save_fit
    from ncem_bench.planning.methods import method_code

    if method_code(task["method"]) != task["code"]:
        raise InputError("its code changed after the run began. Start the run again.")
    folder, digest = Path(receipt).parent, inputs_digest(prepared, split_file)
    data, assignment = open_dataset(prepared), open_folds(split_file)
    for fold in folds:
        if _is_stored(fit_path(folder, fold), digest):
            logger.info("Fold %d is already stored.", fold)
            continue
        from ncem_bench.experiment.fold import run_fold

        logger.info("Fold %d: training.", fold)
        try:
            inherited = _chosen_by(base, fold, digest) if base else None
            arrays, record = run_fold(data.X, data.Y, assignment, fold, task, inherited)
            save_fit(
                fit_path(folder, fold),
                arrays,
                {**record, "inputs": digest, "task": task, "peak_mb": int(peak_mb())},
            )
        except Exception as error:
            error.add_note(f"fold {fold}")
            raise
        logger.info("Fold %d: done in %.1f s.", fold, record["fit_seconds"])
    write_json(receipt, {"folds": folds, "inputs": digest})


def _chosen_by(base: str | dict[int, dict[str, Any]], fold: int, digest: str) -> dict[str, Any]:
    from ncem_bench.experiment.store import open_current_fit

    return (
        base[fold]
        if isinstance(base, dict)
        else open_current_fit(Path(base).parent, fold, digest)[1]["chosen"]
    )


def _is_stored(path: Path, digest: str) -> bool:
    from ncem_bench.experiment.store import open_fit

    try:
        return open_fit(path)[1]["inputs"] == digest
    except InputError:
        return False


def peak_mb() -> float:
    """The most memory that this process has held so far."""
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2 ** (20 if sys.platform == "darwin" else 10)
