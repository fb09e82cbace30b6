"""Means, ranks and paired tests within each data set."""

from itertools import combinations, permutations, product
from typing import Any

import numpy as np
import pandas as pd

from ncem_bench.report.analysis.paired import ONE_FOLD, UNTESTED, Pair, differences, outcome
from ncem_bench.results.results import Results, Scores
from ncem_bench.stats.significance import Floats, combined_f_test, holm, rank, rounding_error

# The suffix that each version of the t-test gives to its columns: plain or with the correction of Nadeau and Bengio,
# and each without or with Holm's adjustment.
T_TESTS = ("", "_holm", "_corrected", "_corrected_holm")
# That of Alpaydin's combined F test, whose columns are there only if a data set has five repeats of two folds.
F_TEST = "_5x2cv"
_COUNTS = {"wins": "win", "ties": "tie", "losses": "loss"}
_TTEST_COLUMNS = [
    *("metric", "dataset", "method", "opponent", "t", "p", "outcome", "difference", "p_holm", "outcome_holm"),
    *("t_corrected", "p_corrected", "outcome_corrected", "p_corrected_holm", "outcome_corrected_holm"),
    *("note", "test", "standard_error"),
]


def mean_and_std(values: Floats) -> tuple[float, float]:
    """Return the mean and the standard deviation with n - 1, which one fold does not have."""
    std = float(values.std(ddof=1)) if len(values) > 1 else np.nan
    return float(values.mean()), std


def ranks_by_dataset(results: Results, scores: Scores) -> Floats:
    if not scores.means.size or scores.metric not in results.judged_metrics:
        return np.full_like(scores.means, np.nan)
    return rank(scores.means, higher_is_better=results.metric(scores.metric).higher_is_better)


def _note_on_ranks(results: Results, scores: Scores) -> str:
    aim = results.metric(scores.metric).aim
    return (
        scores.omission if aim is None else f"Not ranked, because the aim is {aim:g} and more is not better."
    )


def summarise(results: Results) -> pd.DataFrame:
    """One row for each metric, data set and method. A mean or rank that was left out is empty, with a note."""
    rows = []
    for metric in results.metrics:
        # A method that lacks one data set is not ranked on any, but has its means on the others.
        ranked = results.scores(metric)
        cells = product(ranked.datasets, ranked.methods)
        ranks = dict(zip(cells, ranks_by_dataset(results, ranked).ravel(), strict=True))
        for dataset in results.datasets:
            scores = results.scores(metric, dataset).on(dataset)
            for method in results.methods:
                mean, std = mean_and_std(scores[method]) if method in scores else (np.nan, np.nan)
                place = ranks.get((dataset, method), np.nan)
                note = _note_on_ranks(results, ranked) if np.isnan(place) else ""
                rows.append((metric, dataset, method, mean, std, place, note, results.design(dataset).spread))
    return pd.DataFrame(rows, columns=["metric", "dataset", "method", "mean", "std", "rank", "note", "over"])


def average_ranks(results: Results) -> pd.DataFrame:
    """One row for each metric and method. The note is on every row, since an omission moves all ranks."""
    rows = []
    for scores in map(results.scores, results.metrics):
        note = _note_on_ranks(results, scores)
        averages = {}
        if scores.means.size:
            averages = dict(zip(scores.methods, ranks_by_dataset(results, scores).mean(axis=0), strict=True))
        for method in results.methods:
            sizes = len(scores.datasets), len(scores.methods)
            rows.append((scores.metric, method, averages.get(method, np.nan), *sizes, note))
    return pd.DataFrame(rows, columns=["metric", "method", "average_rank", "datasets", "methods", "note"])


def t_tests(results: Results) -> pd.DataFrame:
    """One row for each metric, data set and ordered pair of methods."""
    rows = []
    for metric, dataset in product(results.judged_metrics, results.datasets):
        scores = results.scores(metric, dataset)
        with_scores = set(scores.on(dataset))
        tested = _test_pairs(results, scores, dataset)
        for method, opponent in permutations(results.methods, 2):
            row: dict[str, Any] = {
                "metric": metric,
                "dataset": dataset,
                "method": method,
                "opponent": opponent,
            }
            if (method, opponent) in tested:
                row |= tested[method, opponent]
            else:
                row["note"] = ONE_FOLD if {method, opponent} <= with_scores else scores.omission
                row |= {f"outcome{suffix}": UNTESTED for suffix in T_TESTS}
            rows.append(row)
    if not any(results.design(dataset).is_five_by_two for dataset in results.datasets):
        return pd.DataFrame(rows, columns=_TTEST_COLUMNS)
    table = pd.DataFrame(rows, columns=[*_TTEST_COLUMNS, *(name + F_TEST for name in ("f", "p", "outcome"))])
    outcomes = table[f"outcome{F_TEST}"]
    return table.assign(**{f"outcome{F_TEST}": outcomes.astype(object).where(outcomes.notna(), UNTESTED)})


def count_wins(tests: pd.DataFrame) -> pd.DataFrame:
    """Count each pair's outcomes over the data sets, under each version of the t-test."""
    key = ["metric", "method", "opponent"]
    counted = tests[key].copy()
    for suffix, (column, word) in product(T_TESTS, _COUNTS.items()):
        counted[column + suffix] = tests[f"outcome{suffix}"] == word
    counted[UNTESTED] = tests["outcome"] == UNTESTED
    return counted.groupby(key, sort=False).sum().reset_index()


def _test_pairs(results: Results, scores: Scores, dataset: str) -> dict[Pair, dict[str, Any]]:
    """The figures and outcomes of each ordered pair that can be tested."""
    pairs = list(combinations(scores.on(dataset), 2))
    plain = differences(results, scores.metric, dataset, pairs, corrected=False)
    corrected = differences(results, scores.metric, dataset, pairs, corrected=True)
    if plain is None or corrected is None:
        return {}
    t, p = plain.t_test()
    t_corrected, p_corrected = corrected.t_test()
    # Holm's family is the unordered pairs: a pair's two rows are one hypothesis.
    p_values = {"": p, "_holm": holm(p), "_corrected": p_corrected, "_corrected_holm": holm(p_corrected)}
    signed = {"t": t, "t_corrected": t_corrected, "difference": plain.mean}
    test = results.design(dataset).test(corrected=False)
    metric = results.metric(scores.metric)

    def figures(place: int, sign: int) -> dict[str, Any]:
        row: dict[str, Any] = {"note": "", "test": test, "standard_error": corrected.standard_error[place]}
        for column, numbers in signed.items():
            row[column] = sign * numbers[place] + 0.0  # Adding zero turns -0.0 into 0.0.
        for suffix, numbers in p_values.items():
            row[f"p{suffix}"] = numbers[place]
            row[f"outcome{suffix}"] = outcome(metric.gain(row["difference"]), numbers[place], results.alpha)
        return row

    tested = {}
    for place, (method, opponent) in enumerate(pairs):
        tested[method, opponent] = figures(place, sign=1)
        tested[opponent, method] = figures(place, sign=-1)
    if results.design(dataset).is_five_by_two:
        for pair, row in tested.items():
            row |= _f_test(results, scores, dataset, pair)
    return tested


def _f_test(results: Results, scores: Scores, dataset: str, pair: Pair) -> dict[str, Any]:
    first, second = (scores.on(dataset)[method] for method in pair)
    f, p = map(float, combined_f_test(first, second))
    # F has no sign, so the means say who is ahead. It can be large though they are equal.
    gain = results.metric(scores.metric).gain(first.mean() - second.mean())
    judged = "tie" if abs(gain) <= rounding_error(first) else outcome(gain, p, results.alpha)
    return {f"f{F_TEST}": f, f"p{F_TEST}": p, f"outcome{F_TEST}": judged}
