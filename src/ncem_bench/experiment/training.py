"""The workflow's training job: fit those folds of one method on one data set that the store lacks."""

import logging
import sys
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ncem_bench.data.dataset import open_dataset
from ncem_bench.data.split import open_folds
from ncem_bench.errors import InputError
from ncem_bench.experiment import machine, store
from ncem_bench.experiment.fits import FitPlan
from ncem_bench.experiment.fold_rows import FoldRows
from ncem_bench.experiment.isolation import Clock, Failure, Work, Worker
from ncem_bench.experiment.jobs import inputs_digest
from ncem_bench.experiment.migration import adopt_format_1
from ncem_bench.experiment.sources import changed_file, content_hash, own_files_loaded
from ncem_bench.files import write_json
from ncem_bench.importing import import_object
from ncem_bench.report.provenance import estimator_paths

logger = logging.getLogger(__name__)


def train(
    fit: FitPlan, folds: list[int], needs_validation: bool, minutes: float | None, receipt: str, log: str
) -> None:
    """Each fold is saved as it ends. One that fails is noted, the others go on, and the job then exits with 1."""
    digest = inputs_digest(fit.data)
    pending = [fold for fold in folds if not _is_stored(fit, fold, digest, needs_validation)]
    for fold in pending:
        store.note_failure(fit.folder, fold, "Its job was stopped from outside before this fold ended.", log)
    failed: dict[Failure, list[int]] = {}
    with Worker(partial(_prepare, fit, digest, log), log) as worker:
        for fold in pending:
            logger.info("Fold %d: training.", fold)
            if failure := worker.run(fold, minutes):
                logger.error("Fold %d: %s", fold, failure.message)
                store.note_failure(fit.folder, fold, failure.message, log, failure.status)
                failed.setdefault(failure, []).append(fold)
    if failed:
        lines = (
            f"Error: {fit}, {', '.join(f'fold {fold}' for fold in lost)}: {failure.message} (log: {log})"
            for failure, lost in failed.items()
        )
        sys.exit("\n".join(lines))
    _write_receipt(fit, folds, receipt)


def _is_stored(fit: FitPlan, fold: int, digest: str, needs_validation: bool) -> bool:
    adopt_format_1(fit, fold, digest)
    try:
        store.open_current_fit(fit, fold, digest, needs_validation)
    except InputError as reason:
        logger.info("Fold %d: %s", fold, reason)
        if store.fit_path(fit.folder, fold).exists() and not store.failure_path(fit.folder, fold).exists():
            print(f"Training {fit}, fold {fold}, again. {reason}", file=sys.stderr)
        return False
    logger.info("Fold %d is already stored.", fold)
    return True


def _write_receipt(fit: FitPlan, folds: list[int], receipt: str) -> None:
    read, validated = dict[str, str](), True
    for fold in folds:
        arrays, record = store.open_fit(store.fit_path(fit.folder, fold))
        read |= record["read"]
        validated &= store.can_be_cut(arrays, record)
    write_json(receipt, {"folds": folds, "read": read, "validated": validated})


def _prepare(fit: FitPlan, digest: str, log: str, clock: Clock) -> Work:
    """Runs in the worker. Loading data and libraries is not part of a fit, and nor is compiling."""
    from ncem_bench.experiment.blended import blend_fold
    from ncem_bench.experiment.fold import run_fold
    from ncem_bench.experiment.imported import import_fold

    data, assignment = open_dataset(fit.data.prepared), open_folds(fit.data.split_file)
    # The estimators' own type, which spares them a copy of what may be the largest array.
    data = replace(data, Y=data.Y.astype(np.float32)) if fit.task["method"]["estimator"] else data
    already_loaded = own_files_loaded()
    for path in estimator_paths(fit.task["method"]):
        import_object(path)
    autoencoder = fit.task["method"]["params"].get("pretraining") == "autoencoder"
    if autoencoder or "torch" in fit.code.packages or "ncem_bench.models.torch_classifier" in sys.modules:
        # The first optimizer loads a large part of torch, which would count as the first fold's training.
        import torch

        torch.optim.SGD([torch.zeros(1)])
    if "numba" in sys.modules:
        _stop_clock_while_compiling(clock)
    origin = {
        "environment": machine.environment(fit.code.packages),
        "source": fit.code.source.hash() if fit.code.source.files else None,
        "log": log,
    }
    read: dict[str, str] = {}

    def train_fold(fold: int) -> None:
        if path := changed_file(fit.code.hashes):
            raise InputError(f"{path} changed after the run began. Start the run again.")
        inherited = store.inherited_choices(fit, fold, digest)
        rows = FoldRows.of(assignment, fold, data)
        if "scores" in fit.task["method"]:
            arrays, record = import_fold(fit, data, rows, fold)
        elif fit.members:
            arrays, record = blend_fold(fit, data, rows, digest)
        else:
            arrays, record = run_fold(data.inputs, data.Y, rows, fit.task, inherited)
        clock(False)
        if "source" in fit.code.identity:
            unkeyed = set(own_files_loaded()) - {*already_loaded, *fit.code.hashes, *read}
            read.update({path: content_hash(path) for path in unkeyed})
        record |= {"inputs": digest, "task": fit.task, "inherited": inherited, "read": read, **origin}
        record = {"peak_mb": int(machine.peak_mb()), "created": machine.now()} | record
        store.save_fit(store.fit_path(fit.folder, fold), arrays, record)
        store.failure_path(fit.folder, fold).unlink(missing_ok=True)
        logger.info("Fold %d: done in %.1f s.", fold, record["fit_seconds"] or 0)

    return train_fold


def _stop_clock_while_compiling(clock: Clock) -> None:
    from numba.core import event

    class Pause(event.Listener):
        depth = 0

        def on_start(self, _: Any) -> None:
            self.depth += 1
            if self.depth == 1:
                self.started = machine.clocks()
                clock(False)

        def on_end(self, _: Any) -> None:
            self.depth -= 1
            if not self.depth:
                machine.turn_clocks_back_to(self.started)
                clock(True)

    # numba holds this lock while it compiles a kernel, or loads a compiled one.
    event.register("numba:compiler_lock", Pause())
