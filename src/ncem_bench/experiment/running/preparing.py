"""Download, read, split and audit a data set. A failure is noted beside the data, and the run goes on."""

import hashlib
import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ncem_bench.data.dataset import Dataset, open_dataset, save_dataset, stored_digest
from ncem_bench.data.definitions import source_identity
from ncem_bench.data.revisions import preprocessing_revision
from ncem_bench.data.sizes import features_kept
from ncem_bench.data.split import save_folds
from ncem_bench.errors import InputError
from ncem_bench.experiment.plan.data import DOWNLOADS, DataPlan, Facts
from ncem_bench.experiment.plan.folds import Splits, copies_of
from ncem_bench.experiment.running.console import show_findings
from ncem_bench.files import key_of, read_json, write_json
from ncem_bench.own_code import describe_error
from ncem_bench.tasks import TASKS

logger = logging.getLogger(__name__)


def needs_download(plan: DataPlan) -> bool:
    return not (plan.is_read or plan.receipt is None or plan.receipt.exists())


def download(plan: DataPlan, log: str = "") -> None:
    from ncem_bench.data.download.fetch import obtain
    from ncem_bench.data.embedding import fetch_model

    with _noting_failure(plan, log):
        if plan.receipt:
            write_json(plan.receipt, obtain(plan.definition, plan.receipt.parent, plan.mirror, DOWNLOADS))
        if plan.embedding:
            fetch_model(plan.embedding)


def prepare(repeats: list[DataPlan], log: str = "") -> None:
    if needs_download(first := repeats[0]):
        return  # The download has failed, and has said why.
    with _noting_failure(first, log):
        data = open_dataset(first.prepared) if first.is_read else _read(first)
        copies = copies_of(data, first.definition)
        for plan in (plan for plan in repeats if not plan.facts()):
            splits = Splits.of(data, plan.split, copies)
            save_folds(plan.split_file, splits.folds)
            np.save(plan.copies_file, copies)
            facts = _facts(plan, splits)
            write_json(plan.facts_file, facts._asdict())
            show_findings(plan.name, facts.findings)


@contextmanager
def _noting_failure(plan: DataPlan, log: str) -> Iterator[None]:
    plan.failure_file.unlink(missing_ok=True)
    try:
        yield
    except Exception as error:
        write_json(plan.failure_file, {"message": describe_error(error), "log": log})
        raise


def _read(plan: DataPlan) -> Dataset:
    from ncem_bench.data.load import read_definition

    data = read_definition(read_json(plan.receipt) if plan.receipt else plan.definition, plan.device)
    if not plan.id.endswith(key_of(source_identity(plan.definition))):
        raise InputError("its files changed after the run began. Start the run again.")
    forget_prepared(plan)
    save_dataset(plan.prepared, data)
    plan.facts_file.parent.mkdir()
    return data


def forget_prepared(plan: DataPlan) -> None:
    for folder in plan.prepared.parent.glob("facts-*"):
        shutil.rmtree(folder)


def _facts(plan: DataPlan, splits: Splits) -> Facts:
    data, checksum = splits.data, stored_digest(plan.prepared)
    revision = 1 if plan.preprocessing.get("binarize") else preprocessing_revision(data.X)
    sizes = {
        "instances": data.X.shape[0],
        "features": features_kept(data.X.shape[1], plan.definition.get("top_features")),
        "labels": data.Y.shape[1],
        **TASKS[data.task].dataset_figures(data.Y),
        "raw_features": data.X.shape[1],
        **({"text_columns": len(data.texts)} if data.texts else {}),
    }
    duplicates = splits.describe_copies()
    split = splits.folds.tobytes() + (splits.copies.tobytes() if duplicates else b"")
    return Facts(
        checksum,
        hashlib.sha256(checksum.encode() + split + b"+" * (revision - 1)).hexdigest(),
        sizes,
        [] if plan.repeat else _findings(splits),
        [key_of(test.tolist()) for _, test in splits.outer()],
        duplicates,
        {key: data.reading[key] for key in ("embedding", "revision")}
        if "embedding" in data.reading
        else None,
    )


def _findings(splits: Splits) -> list[Any]:
    from ncem_bench.data.audit import audit

    try:
        return audit(splits.data, splits.outer())
    except Exception as error:
        logger.exception("The audit failed.")
        return [("audit_failed", "warning", f"The data set is unchecked, because of {describe_error(error)}")]
