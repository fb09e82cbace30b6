"""Write an experiment's per-fold files, from the scores of each of its data sets."""

import shutil
from pathlib import Path
from typing import Any

import pandas as pd

from ncem_bench.data.dataset import open_dataset
from ncem_bench.data.sizes import features_kept
from ncem_bench.experiment.auditing import audit_datasets
from ncem_bench.experiment.evaluate import Part
from ncem_bench.experiment.fits import DataPlan
from ncem_bench.experiment.plan import DERIVED_TABLES
from ncem_bench.experiment.provenance import complete_provenance
from ncem_bench.files import StrPath, write_json
from ncem_bench.metrics.registry import METRICS
from ncem_bench.report.files import write_table

_KEY = ["dataset", "method", "fold"]
_COLUMNS_IF_EMPTY = {
    "folds": [
        *_KEY,
        *METRICS,
        "fit_seconds",
        "unranked_rows",
        "params",
        "test_rows",
        "train_rows",
        "fit_key",
    ],
    "conditional": [*_KEY, "blind_aupr", "informed_aupr"],
}


def gather(parts: list[Part], table: str, output: StrPath) -> None:
    """Join one table of each data set's scores."""
    rows = [row for part in parts for row in part[table]]
    write_table(output, pd.DataFrame(rows, columns=None if rows else _COLUMNS_IF_EMPTY[table]))


def write_record(experiment: dict[str, Any], parts: list[Part], folder: Path) -> None:
    """Write status.csv and provenance.json, and delete what was derived from the rows before these."""
    for name in ("report.html", *(f"{table}.csv" for table in DERIVED_TABLES)):
        (folder / name).unlink(missing_ok=True)
    for name in ("tables", "figures"):
        shutil.rmtree(folder / name, ignore_errors=True)
    gather(parts, "status", folder / "status.csv")
    write_json(folder / "provenance.json", complete_provenance(experiment, parts))


def describe_datasets(datasets: list[DataPlan], descriptions: list[dict[str, Any]], folder: Path) -> None:
    """Write audit.csv and datasets.csv, where `features` counts those that preprocessing keeps."""
    rows = []
    for plan, about in zip(datasets, descriptions, strict=True):
        data = open_dataset(plan.prepared)
        rows.append(
            {
                "dataset": about["name"],
                "instances": data.X.shape[0],
                "features": features_kept(data.X.shape[1], about["top_features"]),
                "labels": data.Y.shape[1],
                "cardinality": (data.Y == 1).sum(1).mean(),
                "raw_features": data.X.shape[1],
                "family": about["family"],
                "paper_dataset": about["paper_dataset"],
            }
        )
    write_table(folder / "datasets.csv", pd.DataFrame(rows))
    audit_datasets(datasets, folder / "audit.csv")
