"""The bodies of the workflow's data jobs, and what all jobs share. Each imports only what it needs."""

import hashlib
import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ncem_bench.errors import InputError
from ncem_bench.experiment import console, warm
from ncem_bench.experiment.fits import DOWNLOADS, DataPlan, FitPlan
from ncem_bench.files import StrPath, key_of, read_json, write_json

logger = logging.getLogger(__name__)

# What the jobs that do not train have in common.
DATA_MODULES = ("pandas", "ncem_bench.data.load", "ncem_bench.experiment.gather")
REPORT_MODULES = ("ncem_bench.experiment.reporting",)
_VERDICT = "The job failed: "


@contextmanager
def job(log: StrPath, what: str, threads: int = 1, imports: Sequence[str] = ()) -> Iterator[None]:
    """Send a job's messages to its log, hold it to its threads, and report a failure in one line.

    `imports` are the slow modules that it needs, which it may find loaded already.
    """
    # Snakemake limits OpenMP and BLAS, but not these.
    for name in ("LOKY_MAX_CPU_COUNT", "NUMBA_NUM_THREADS", "OMP_THREAD_LIMIT"):
        os.environ[name] = str(threads)
    warm.continue_with(imports)
    Path(log).parent.mkdir(parents=True, exist_ok=True)
    logging.basicConfig(filename=log, format="%(asctime)s %(message)s", datefmt="%H:%M:%S", encoding="utf-8")
    logging.getLogger("ncem_bench").setLevel(logging.INFO)
    console.log_warnings(what)
    logging.raiseExceptions = False  # on a full disk the job's own error says more than the log's
    try:
        yield
    except Exception as error:
        logger.exception("Failed.")
        logger.error("%s%s", _VERDICT, describe_error(error))
        sys.exit(f"Error: {what}: {describe_error(error)} (log: {log})")


def training_modules(fit: FitPlan) -> list[str]:
    """No more than the method needs, since they count in its memory. CUDA does not survive a fork."""
    networks = ["ncem_bench.models._nn.epochs"] * fit.neural
    shared = [
        "ncem_bench.experiment.fold",
        "ncem_bench.experiment.training",
        "ncem_bench.models._kernels.preload",
    ]
    return shared + networks if fit.device == "cpu" else []


def describe_error(error: Exception) -> str:
    message = " ".join([str(error), *getattr(error, "__notes__", [])])
    return message if isinstance(error, InputError) else f"{type(error).__name__}: {message}"


def logged_error(log: Path) -> str:
    """The reason that `job` wrote to a log, or nothing."""
    text = log.read_text(encoding="utf-8", errors="replace") if log.exists() else ""
    return text.rpartition(_VERDICT)[2].strip() if _VERDICT in text else ""


def stamp(fits: list[str], output: StrPath) -> None:
    """Record the fits that an experiment's tables come from, in place of any earlier record."""
    for earlier in Path(output).parent.glob("plan-*.json"):
        earlier.unlink()
    write_json(output, {"fits": fits})


def download(definition: dict[str, Any], mirror: str | None, receipt: StrPath) -> None:
    from ncem_bench.data.download.fetch import obtain

    write_json(receipt, obtain(definition, Path(receipt).parent, mirror, DOWNLOADS))


def prepare(definition: dict[str, Any], receipt: StrPath | None, prepared: StrPath) -> None:
    from ncem_bench.data.dataset import save_dataset
    from ncem_bench.data.definitions import source_identity
    from ncem_bench.data.load import read_definition

    data = read_definition(read_json(receipt) if receipt else definition)
    if not Path(prepared).parent.name.endswith(key_of(source_identity(definition))):
        raise InputError("its files changed after the run began. Start the run again.")
    save_dataset(prepared, data)


def split(prepared: StrPath, settings: dict[str, Any], output: StrPath) -> None:
    from ncem_bench.data.dataset import open_dataset
    from ncem_bench.data.split import save_folds

    save_folds(output, folds_of(open_dataset(prepared), settings))


def folds_of(data: Any, settings: dict[str, Any]) -> Any:
    from ncem_bench.data.dataset import TEST
    from ncem_bench.data.split import NEVER_TESTED, assign_folds
    from ncem_bench.experiment.seeds import derive_seed

    if data.parts is not None:
        return (data.parts != TEST) * NEVER_TESTED
    if data.folds is not None:
        return data.folds
    seed = derive_seed(settings["seed"], "split")
    return assign_folds(data.Y, settings["folds"], settings["split"], seed, data.groups)


def inputs_digest(data: DataPlan) -> str:
    """Identify the very rows and folds that a fit was made from, and the way in which they were prepared."""
    from ncem_bench.data.dataset import open_dataset, stored_digest
    from ncem_bench.data.revisions import preprocessing_revision
    from ncem_bench.data.split import open_folds

    revision = (
        1 if data.preprocessing.get("binarize") else preprocessing_revision(open_dataset(data.prepared).X)
    )
    parts = [
        stored_digest(data.prepared).encode(),
        open_folds(data.split_file).tobytes(),
        b"+" * (revision - 1),
    ]
    return hashlib.sha256(b"".join(parts)).hexdigest()
