"""Our figures against those that the paper prints."""

from importlib import resources

import numpy as np
import pandas as pd

from ncem_bench.errors import InputError
from ncem_bench.metrics.registry import METRICS, Metric
from ncem_bench.report.files import read_table
from ncem_bench.report.results import Results
from ncem_bench.report.within_datasets import mean_and_std
from ncem_bench.stats.significance import TIE_TOLERANCE

PAPER_FOLDS = 10
PAPER_ALPHA = 0.05
PAPER_METRICS = ("ranking_loss", "coverage", "average_precision", "micro_f1")
SMALLEST_TOLERANCE = 0.003
DEVELOPMENT_SETS = frozenset(
    {"scene", "emotions", "yeast", "medical", "enron", "rcv1subset1", "bibtex", "corel5k", "corel16k001"}
)
# Their authors' code has a threshold of 0.5, and the paper's micro-F1 for them is what that threshold gives.
_FIXED_THRESHOLD = ("lead", "lift")
_COLUMNS = [
    *("metric", "dataset", "method", "published_mean", "published_std", "mean", "std", "verdict"),
    *("threshold_rule", "difference", "tolerance", "development"),
]


def published(table: str) -> pd.DataFrame:
    """Return the paper's `scores` (Tables III-VI), average `ranks`, or `wins` (Tables I and VII)."""
    with resources.as_file(resources.files("ncem_bench.replication") / "paper" / f"{table}.csv") as path:
        return read_table(path)


def tolerance(std: float) -> float:
    """Return how far a mean may lie from one with this standard deviation and still match it."""
    return max(std, SMALLEST_TOLERANCE)


def verdict(metric: str | Metric, difference: float, std: float) -> str:
    """Judge a difference from a target whose standard deviation is `std`."""
    if abs(difference) <= tolerance(std) + TIE_TOLERANCE:
        return "matches"
    return (
        "better" if (METRICS[metric] if isinstance(metric, str) else metric).gain(difference) > 0 else "worse"
    )


def comparable_datasets(results: Results) -> list[str]:
    """Return the data sets that were run as in the paper: its definition, ten folds, thresholds for micro-F1."""
    if results.partial or results.provenance["folds"] != PAPER_FOLDS or results.repeats > 1:
        return []
    if results.provenance["decide_for"] not in ("micro_f1", "each", "listed"):
        return []
    return list(results.dataset_table.loc[results.dataset_table["paper_dataset"].eq(True), "dataset"])


def is_about_the_paper(results: Results) -> bool:
    """Whether the experiment is a replication. The paper's methods may also be mere baselines in a user's study."""
    if results.control and not results.definition(results.control).get("paper_method"):
        return False
    definitions = list(map(results.definition, results.methods))
    ours = sum(bool(definition.get("paper_method")) for definition in definitions)
    return ours == published("scores")["method"].nunique() or not any(each.get("own") for each in definitions)


def is_whole_benchmark(results: Results) -> bool:
    """Say whether the data sets are exactly the paper's, so that counts over them compare with its counts."""
    return set(results.datasets) == set(comparable_datasets(results)) == set(published("scores")["dataset"])


def replicate(results: Results) -> pd.DataFrame:
    """One row for each published cell that this experiment repeats."""
    scores = published("scores")
    methods = [
        method for method in results.complete_methods if results.definition(method).get("paper_method")
    ]
    scores = scores[scores["dataset"].isin(comparable_datasets(results)) & scores["method"].isin(methods)]
    rows = []
    for cell in scores.itertuples():
        column, rule = cell.metric, ""
        if cell.metric == "micro_f1":
            column, rule = (
                ("micro_f1_at_half", "half") if cell.method in _FIXED_THRESHOLD else (column, "tuned")
            )
        mean, std = mean_and_std(results.per_fold(column, cell.dataset, cell.method))
        if np.isnan(mean):
            raise InputError(f"folds.csv: {column} is empty for {cell.method} on {cell.dataset}.")
        difference = mean - cell.mean
        rows.append(
            (
                *(cell.metric, cell.dataset, cell.method, cell.mean, cell.std, mean, std),
                *(verdict(cell.metric, difference, cell.std), rule, difference, tolerance(cell.std)),
                cell.dataset in DEVELOPMENT_SETS,
            )
        )
    return pd.DataFrame(rows, columns=_COLUMNS)
