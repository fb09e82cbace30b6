"""Compute the metrics of stored fits, and gather them into an experiment's per-fold tables."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from ncem_bench import metrics
from ncem_bench.data.dataset import open_dataset, stored_digest
from ncem_bench.data.sizes import features_kept
from ncem_bench.errors import InputError
from ncem_bench.experiment.jobs import inputs_digest
from ncem_bench.experiment.store import open_current_fit
from ncem_bench.files import StrPath, read_json, write_json
from ncem_bench.planning.reuse import Finished

_RANKING = (metrics.ranking_loss, metrics.coverage, metrics.average_precision)
_DECISIONS = (metrics.hamming_loss, metrics.subset_accuracy, metrics.example_f1, metrics.macro_f1)


def ties_broken_by_index(scores: np.ndarray) -> np.ndarray:
    """Replace scores by their ranks, giving a tie to the later label, as a stable ascending sort does."""
    return scores.argsort(axis=1, kind="stable").argsort(axis=1)


def score_fit(Y: np.ndarray, scores: np.ndarray, record: dict[str, Any]) -> dict[str, Any]:
    """The columns of folds.csv that follow dataset, method and fold."""
    predicted, probabilistic, untied = (
        scores >= record["threshold"],
        record["probabilistic"],
        ties_broken_by_index(scores),
    )
    return {
        **{metric.__name__: metric(Y, scores) for metric in _RANKING},
        "micro_f1": metrics.micro_f1(Y, predicted),
        "micro_f1_at_half": metrics.micro_f1(Y, scores >= 0.5) if probabilistic else None,
        **{name: record[name] for name in ("threshold", "fit_seconds", "predict_seconds")},
        "unranked_rows": metrics.unranked_rows(Y),
        "params": json.dumps(record["params"], sort_keys=True),
        "one_error": metrics.one_error(Y, scores),
        **{metric.__name__: metric(Y, predicted) for metric in _DECISIONS},
        "macro_auc": metrics.macro_auc(Y, scores),
        "brier": metrics.brier(Y, scores) if probabilistic else None,
        **{f"{metric.__name__}_ties_by_index": metric(Y, untied) for metric in _RANKING},
        "test_rows": len(Y),
        **{name: record[name] for name in ("train_rows", "dropped_rows", "fit_cpu_seconds", "peak_mb")},
    }


def score_conditional(Y: np.ndarray, arrays: dict[str, np.ndarray]) -> dict[str, float]:
    hidden = np.where(arrays["revealed"], np.nan, Y)
    return {
        "blind_aupr": metrics.pooled_aupr(hidden, arrays["scores"]),
        "informed_aupr": metrics.pooled_aupr(hidden, arrays["informed"]),
    }


def evaluate_dataset(
    dataset: str,
    prepared: StrPath,
    split_file: StrPath,
    sources: dict[str, str | Finished],
    folds: list[int],
    output: StrPath,
) -> None:
    """Score every fold of every method on one data set. A missing or stale fit is an error.

    Each method's source is the folder of its fits, or the scores that stand in for them.
    """
    Y, digest = open_dataset(prepared).Y, inputs_digest(prepared, split_file)
    tables: dict[str, list[dict[str, Any]]] = {"folds": [], "conditional": []}
    for method, source in sources.items():
        if isinstance(source, Finished):
            if source.checksum != stored_digest(prepared) or source.fold_checksum not in (None, digest):
                raise InputError(
                    f"{source.folder} was made from other rows or folds. Remove it from `reuse`."
                )
            tables["folds"] += source.rows
            tables["conditional"] += source.conditional
            continue
        for fold in folds:
            arrays, record = open_current_fit(source, fold, digest)
            names, truth = {"dataset": dataset, "method": method, "fold": fold}, Y[arrays["rows"]]
            tables["folds"].append(
                names | score_fit(truth, arrays["scores"], record) | {"fit_key": Path(source).name}
            )
            if "informed" in arrays:
                tables["conditional"].append(names | score_conditional(truth, arrays))
    write_json(output, tables)


def gather(parts: list[str], table: str, output: StrPath) -> None:
    """Join one table of each data set's scores."""
    rows = [row for part in parts for row in read_json(part)[table]]
    _write_rows(output, rows, ["dataset", "method", "fold", "blind_aupr", "informed_aupr"])


def describe_datasets(prepared: list[str], descriptions: list[dict[str, Any]], output: StrPath) -> None:
    """Write the paper's Table II. `features` counts those that preprocessing keeps."""
    rows = []
    for path, about in zip(prepared, descriptions, strict=True):
        data = open_dataset(path)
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
    _write_rows(output, rows, [])


def _write_rows(path: StrPath, rows: list[dict[str, Any]], columns_if_empty: list[str]) -> None:
    import pandas as pd

    from ncem_bench.report.files import write_table

    write_table(Path(path), pd.DataFrame(rows, columns=None if rows else columns_if_empty))
