"""Tests that take each data set, or each family of data sets, as one observation."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, permutations
from typing import Any

import numpy as np
import pandas as pd

from ncem_bench.metrics.registry import Metric
from ncem_bench.report.analysis.paired import UNTESTED, outcome
from ncem_bench.results.results import Results, Scores
from ncem_bench.stats.significance import (
    Floats,
    critical_difference,
    friedman_test,
    holm,
    nemenyi_p,
    rank,
    wilcoxon_can_reject,
    wilcoxon_test,
)

# Below this, the chi-square distribution is too rough a stand-in for that of Friedman's statistic.
FEWEST_FOR_FRIEDMAN = 5
UNITS = {"datasets": "data sets", "families": "families"}

_COLUMNS = [
    *("metric", "over", "n", "test", "method", "opponent", "statistic", "p", "outcome"),
    *("critical_difference", "p_holm", "outcome_holm", "p_holm_control", "outcome_holm_control", "note"),
]
_TEXT_COLUMNS = ["method", "opponent", "outcome_holm", "outcome_holm_control", "note"]

Row = dict[str, Any]


@dataclass(frozen=True)
class _Observations:
    """Mean scores, as data sets (or families) x methods."""

    metric: Metric
    over: str
    methods: list[str]
    means: Floats
    alpha: float

    @property
    def too_few(self) -> str:
        return "too few data sets" + (" by family" if self.over == "families" else "")


def tests_across_datasets(results: Results) -> pd.DataFrame:
    """For each metric and unit: one Friedman row, then a Nemenyi and a Wilcoxon row per ordered pair."""
    rows = []
    for scores in map(results.scores, results.judged_metrics):
        for over, means in (("datasets", scores.means), ("families", _family_means(results, scores))):
            observations = _Observations(
                results.metric(scores.metric), over, scores.methods, means, results.alpha
            )
            for row in [*_friedman_and_nemenyi(observations), *_wilcoxon(observations)]:
                rows.append({"metric": scores.metric, "over": over, "n": len(means), **row})
    table = pd.DataFrame(rows, columns=_COLUMNS)
    table[_TEXT_COLUMNS] = table[_TEXT_COLUMNS].astype("string").fillna("").astype(object)
    return table


def distinct_units(results: Results) -> list[str]:
    """Families are worth showing only where some data sets share one."""
    families = results.dataset_table["family"]
    some_share_a_family = families[families != ""].duplicated().any()
    return list(UNITS) if some_share_a_family else ["datasets"]


def _family_means(results: Results, scores: Scores) -> Floats:
    family = dict(zip(results.datasets, results.dataset_table["family"], strict=True))
    families = [family[dataset] or dataset for dataset in scores.datasets]
    means = pd.DataFrame(scores.means).groupby(np.array(families, dtype=object), sort=False).mean()
    return means.to_numpy(dtype=float)


def _why_no_friedman(data: _Observations) -> str:
    n_units, n_methods = data.means.shape
    if n_methods < 3:
        return f"too few methods: {n_methods}, and Friedman's test needs 3"
    if n_units < FEWEST_FOR_FRIEDMAN:
        return f"{data.too_few}: {n_units}, and Friedman's test needs {FEWEST_FOR_FRIEDMAN}"
    return ""


def _friedman_and_nemenyi(data: _Observations) -> Iterator[Row]:
    if note := _why_no_friedman(data):
        withheld = {"outcome": UNTESTED, "note": note}
        yield {"test": "friedman", **withheld}
        for method, opponent in permutations(data.methods, 2):
            yield {"test": "nemenyi", "method": method, "opponent": opponent, **withheld}
        return

    n_units, n_methods = data.means.shape
    friedman = friedman_test(data.means)
    differ = friedman.p < data.alpha
    critical = critical_difference(n_methods, n_units, data.alpha)
    yield {
        "test": "friedman",
        "statistic": friedman.statistic,
        "p": friedman.p,
        "outcome": "differ" if differ else "tie",
        "critical_difference": critical,
    }

    rank_sums = rank(data.means, higher_is_better=data.metric.higher_is_better).sum(axis=0)
    for i, j in permutations(range(n_methods), 2):
        gap = float(rank_sums[i] - rank_sums[j]) / n_units
        p = nemenyi_p(abs(gap), n_methods, n_units)
        yield {
            "test": "nemenyi",
            "method": data.methods[i],
            "opponent": data.methods[j],
            "statistic": gap,
            "p": p,
            "critical_difference": critical,
            "outcome": outcome(-gap, p, data.alpha) if differ else "tie",
            "note": "" if differ else "Friedman's test finds no difference",
        }


def _wilcoxon(data: _Observations) -> Iterator[Row]:
    units, methods = data.means.shape
    pairs = list(combinations(range(methods), 2))
    # Each is methods x opponents, and stays NaN where its test is withheld.
    statistic, p, p_holm, p_control = np.full((4, methods, methods), np.nan)
    # A test that could not reject whatever the scores are is withheld: its "tie" would mean nothing.
    note = f"{data.too_few}: {units} cannot give a significant Wilcoxon test"
    if pairs and wilcoxon_can_reject(units, data.alpha):
        for i, j in pairs:
            statistic[i, j], p[i, j] = wilcoxon_test(data.means[:, i], data.means[:, j])
            statistic[j, i] = 0.0 - statistic[i, j]  # A plain minus would write -0.0 for a tie.
            p[j, i] = p[i, j]
        note += f" after Holm's adjustment for {len(pairs)} pairs"
        if wilcoxon_can_reject(units, data.alpha, len(pairs)):
            upper = np.triu_indices(methods, k=1)
            p_holm[upper] = p_holm.T[upper] = holm(p[upper])
            note = ""
        if wilcoxon_can_reject(units, data.alpha, methods - 1):
            for i in range(methods):
                others = np.arange(methods) != i
                p_control[i, others] = holm(p[i, others])

    for i, j in permutations(range(methods), 2):
        row: Row = {"test": "wilcoxon", "method": data.methods[i], "opponent": data.methods[j], "note": note}
        row["statistic"] = statistic[i, j]
        for suffix, values in (("", p), ("_holm", p_holm), ("_holm_control", p_control)):
            row[f"p{suffix}"] = values[i, j]
            row[f"outcome{suffix}"] = outcome(data.metric.gain(statistic[i, j]), values[i, j], data.alpha)
        yield row
