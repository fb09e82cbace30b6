"""The audit of an experiment's data sets, and audit.csv."""

import logging
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from ncem_bench.data.dataset import open_dataset
from ncem_bench.data.split import open_folds, outer_splits
from ncem_bench.experiment.fits import DataPlan
from ncem_bench.experiment.jobs import describe_error, inputs_digest
from ncem_bench.experiment.sources import our_source
from ncem_bench.files import StrPath, key_of, read_json, write_json
from ncem_bench.report.files import write_table

logger = logging.getLogger(__name__)

Findings = Sequence[Sequence[str]]  # check, severity, detail


def write_audit(path: StrPath, findings: Mapping[str, Findings]) -> None:
    rows = [(name, *finding) for name, found in findings.items() for finding in found]
    write_table(path, pd.DataFrame(rows, columns=["dataset", "check", "severity", "detail"]))


def audit_datasets(datasets: list[DataPlan], output: StrPath) -> None:
    findings = {data.name: _findings(data) for data in datasets}
    write_audit(output, findings)
    for name, found in findings.items():
        for detail in (detail for _, severity, detail in found if severity == "fault"):
            print(f"Fault in the data set {name}: {detail}", file=sys.stderr)


def _findings(data: DataPlan) -> Findings:
    """They are kept beside the folds, for every experiment that uses those."""
    kept, key = (
        Path(data.split_file).with_suffix(".audit.json"),
        key_of([our_source("data"), inputs_digest(data)]),
    )
    try:
        if not kept.exists() or read_json(kept)["key"] != key:
            from ncem_bench.data.audit import audit

            splits = outer_splits(open_folds(data.split_file))
            write_json(kept, {"key": key, "findings": audit(open_dataset(data.prepared), splits)})
        return read_json(kept)["findings"]
    except Exception as error:
        logger.exception("The audit of %s failed.", data.name)
        return [("audit_failed", "warning", f"The data set is unchecked, because of {describe_error(error)}")]
