"""Write an experiment's per-fold files, from the scores of each of its data sets."""

import shutil
from collections.abc import Sequence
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
from ncem_bench.files import write_json
from ncem_bench.metrics import by_label
from ncem_bench.metrics.registry import METRICS
from ncem_bench.report.files import write_table
from ncem_bench.report.loading import named_by_variant

_KEY = ["dataset", "method", "fold", "repeat"]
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
    "bootstrap": [*_KEY, "metric", "units", "draws"],
    "labels": ["dataset", "method", "label", *by_label.COLUMNS],
}


def write_results(experiment: dict[str, Any], parts: dict[str, list[Part]], folder: Path) -> None:
    """Write the per-fold files, and delete what was derived from the rows before these.

    `parts` has the scores of each data set, under the name of the file that their rows go to.
    """
    for name in (
        "report.html",
        "variants.csv",
        "bootstrap.csv",
        *(f"{table}.csv" for table in DERIVED_TABLES),
    ):
        (folder / name).unlink(missing_ok=True)
    for name in ("tables", "figures"):
        shutil.rmtree(folder / name, ignore_errors=True)
    every_part = [part for table in parts.values() for part in table]
    for name, table in parts.items():
        rows = _joined(table, "folds", experiment["metrics"])
        write_table(
            folder / f"{name}.csv", named_by_variant(rows, experiment) if name == "variants" else rows
        )
    for name in ("conditional", "labels"):
        write_table(folder / f"{name}.csv", _joined(parts["folds"], name))
    if len(draws := _joined(every_part, "bootstrap")):
        write_table(folder / "bootstrap.csv", draws)
    write_table(folder / "status.csv", _joined(every_part, "status"))
    write_json(folder / "provenance.json", complete_provenance(experiment, every_part))


def _joined(parts: list[Part], table: str, metrics: Sequence[str] = ()) -> pd.DataFrame:
    rows = [row for part in parts for row in part[table]]
    return pd.DataFrame(
        rows, columns=None if rows else list(dict.fromkeys([*_COLUMNS_IF_EMPTY[table], *metrics]))
    )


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
                **({"text_columns": len(data.texts)} if data.texts else {}),
            }
        )
    write_table(folder / "datasets.csv", pd.DataFrame(rows))
    audit_datasets(datasets, folder / "audit.csv")
