"""Refit some of a result folder's rows as they were recorded, and see whether their scores come back."""

import json
import math
import random
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from ncem_bench.data.dataset import Dataset, digest, open_dataset
from ncem_bench.data.download.fetch import obtain
from ncem_bench.data.load import read_definition
from ncem_bench.errors import InputError
from ncem_bench.experiment.estimators import build_value
from ncem_bench.experiment.fits import DataPlan, Row, chosen_in, preprocessing_of
from ncem_bench.experiment.fold import fold_pipeline
from ncem_bench.experiment.jobs import describe_error, folds_of
from ncem_bench.experiment.machine import environment
from ncem_bench.experiment.methods import is_neural, resolve_method
from ncem_bench.experiment.scoring import measure
from ncem_bench.metrics.registry import METRICS
from ncem_bench.report.loading import load_results
from ncem_bench.report.results import Results

_SAME_MACHINE = 1e-6
# Elsewhere sums are rounded differently. That can swap two close scores, and so one row's share of a metric.
_ELSEWHERE, _ROWS_ELSEWHERE = 0.002, 1
# Many epochs can amplify such differences, until it is as if the seed had changed.
_SEEDS_FOR_SPREAD, _SPREADS = 4, 4


@dataclass(frozen=True)
class Check:
    """`verdict` is agrees, DISAGREES or skipped."""

    dataset: str
    method: str
    fold: int
    verdict: str
    detail: str


def verify(folder: Path, sample: int | None, seed: int, mirror: str | None) -> Iterator[Check]:
    """Check `sample` rows, by default one for each method."""
    results = load_results(folder)
    rows = [*results.folds.to_dict("records"), *results.side_claims.to_dict("records")]
    if not rows:
        raise InputError(f"{folder} has no finished rows to verify.")
    read = cache(lambda dataset: _read_data(results, dataset, mirror))
    for row in _in_turns(rows, seed)[: sample or len(results.methods)]:
        yield Check(row["dataset"], row["method"], row["fold"], *_check(results, row, *read(row["dataset"])))


def _in_turns(rows: list[Row], seed: int) -> list[Row]:
    """A random order in which the methods take turns, so that a small sample covers as many as it can."""
    by_method: dict[str, list[Row]] = {row["method"]: [] for row in rows}
    for row in random.Random(seed).sample(rows, len(rows)):
        by_method[row["method"]].append(row)
    return [row for turn in zip_longest(*by_method.values()) for row in turn if row]


def _read_data(results: Results, dataset: str, mirror: str | None) -> tuple[Dataset, np.ndarray]:
    split = {key: results.provenance[key] for key in ("folds", "seed", "split")}
    plan = DataPlan.of(dataset, results.provenance["dataset_definitions"][dataset], split)
    if Path(plan.prepared).exists():
        data = open_dataset(plan.prepared)
    else:
        with tempfile.TemporaryDirectory(prefix="ncem-") as scratch:
            data = read_definition(obtain(plan.definition, scratch, mirror))
    return data, folds_of(data.Y, split)


def _check(results: Results, row: Row, data: Dataset, folds: np.ndarray) -> tuple[str, str]:
    if digest(data) != results.provenance["checksums"][row["dataset"]]:
        return "DISAGREES", "the data set no longer has the rows that it was run on"
    try:
        found = _refit(results, row, data, folds)
    except InputError as error:
        return "skipped", str(error)
    except Exception as error:
        return "DISAGREES", f"the refit failed with {describe_error(error)}"
    gaps = {name: _gap(value, row[name]) for name, value in found.items() if name in row}
    allowed = dict.fromkeys(gaps, _SAME_MACHINE)
    if max(gaps.values()) > _SAME_MACHINE and not _trained_here(results, row):
        allowed = dict.fromkeys(gaps, max(_ELSEWHERE, _ROWS_ELSEWHERE / row["test_rows"]))
        beyond = any(gaps[name] > allowed[name] for name in gaps)
        if beyond and is_neural(results.definition(row["method"])["estimator"]):
            others = [_refit(results, row, data, folds, seed) for seed in range(_SEEDS_FOR_SPREAD)]
            for name in gaps:
                allowed[name] += _SPREADS * np.nan_to_num(
                    np.std([run[name] for run in (found, *others)], ddof=1)
                )
    worst = max(gaps, key=lambda name: gaps[name] / allowed[name])
    detail = f"{worst} is {found[worst]:.6f}, recorded as {row[worst]:.6f} (tolerance {allowed[worst]:.2g})"
    return "agrees" if gaps[worst] <= allowed[worst] else "DISAGREES", detail


def _gap(found: float, recorded: float) -> float:
    if math.isnan(found) or math.isnan(recorded):
        return 0.0 if math.isnan(found) and math.isnan(recorded) else math.inf
    return abs(found - recorded)


def _trained_here(results: Results, row: Row) -> bool:
    """On the same kind of processor, with the same packages. Our own version is what is being checked."""
    here = environment([])
    return all(
        (origin["hardware"] or {}).get("cpu") == here["hardware"]["cpu"]
        and all(
            origin["versions"].get(name) == version
            for name, version in here["versions"].items()
            if not name.startswith("ncem-bench")
        )
        and json.loads(row["params"]).get("device", "cpu") == "cpu"
        for origin in results.origins(row["dataset"], row["method"])
    )


def _refit(
    results: Results, row: Row, data: Dataset, folds: np.ndarray, seed: int | None = None
) -> dict[str, float]:
    """The row's metrics, bar those that would need a threshold other than the recorded one."""
    provenance, name, fold = results.provenance, row["method"], row["fold"]
    config = {key: value for key, value in provenance["config"].items() if value is not None}
    config["method_definitions"] = provenance["method_definitions"]
    method, inherited = resolve_method(config, name), None
    if base := results.definition(name).get("settings_from"):
        base_row = results.folds.set_index(["dataset", "method", "fold"]).loc[row["dataset"], base, fold]
        inherited = chosen_in(base_row, results.definition(base))
    definition = provenance["dataset_definitions"][row["dataset"]]
    task = {"method": method, "preprocessing": preprocessing_of(definition), "seed": provenance["seed"]}
    pipeline = fold_pipeline(task, fold, inherited)
    settings: dict[str, Any] = build_value(chosen_in(row, method))
    if epoch := json.loads(row["params"]).get("stop_epoch"):
        settings["stop_epoch"] = epoch
    if seed is not None:
        settings["random_state"] = seed
    train, test, search = folds != fold, folds == fold, pipeline["classify"].estimator
    with threadpool_limits(1):
        search.fit_with(pipeline["preprocess"].fit_transform(data.X[train]), data.Y[train], settings)
        scores = search.decision_function(pipeline["preprocess"].transform(data.X[test]))
    cut = [
        name
        for name, metric in METRICS.items()
        if metric.takes == "labels" and not math.isnan(row["threshold"])
    ]
    cut = ["micro_f1"] if row["decide_for"] == "each" else cut
    values = measure(
        data.Y[test], scores, hasattr(search, "predict_proba"), dict.fromkeys(cut, row["threshold"])
    )
    return {name: value for name, value in values.items() if value is not None}
