"""Each variant against the method whose chosen settings it reuses."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ncem_bench import stats
from ncem_bench.metric_names import METRICS
from ncem_bench.report.compare import Comparison
from ncem_bench.report.markup import MISSING, Cell, Row, Table, file_stems, marked, number
from ncem_bench.report.outcomes import ONE_FOLD, UNTESTED, gain, outcome
from ncem_bench.report.replication import comparable_datasets, published
from ncem_bench.report.results import Results
from ncem_bench.report.tables.scores import digits

_VOTES = "ecc-votes"
_RANKING_METRICS = ("ranking_loss", "coverage", "average_precision")
_SHARED_SETTINGS = "A variant reuses the settings chosen for its base, which may favour the base."


class _Judged(NamedTuple):
    """One metric on one data set: the two means, and the variant's outcome under each t-test."""

    shown: Cell
    plain: str
    corrected: str


def tables(comparison: Comparison) -> Iterator[Table]:
    results = comparison.results
    if not results.variants:
        return
    judged = {
        variant: [
            [_judge(results, variant, dataset, metric) for metric in results.metrics]
            for dataset in datasets_of(results, variant)
        ]
        for variant in results.variants
    }
    yield _overview(results, judged)
    for variant, name in file_stems("variant", results.variants).items():
        yield _against_base(results, variant, name, judged[variant])
    if _VOTES in results.variants:
        yield _under_both_tie_rules(results)


def datasets_of(results: Results, variant: str) -> list[str]:
    rows = results.side_claims
    return list(rows.loc[rows["method"] == variant, "dataset"].unique())


def _overview(results: Results, judged: dict[str, list[list[_Judged]]]) -> Table:
    rows: list[Row] = []
    for variant, by_dataset in judged.items():
        cells = [
            Cell(
                _record([cell.plain for cell in column]), f"({_record([cell.corrected for cell in column])})"
            )
            for column in zip(*by_dataset, strict=True)
        ]
        rows.append([results.title(variant), results.title(results.variants[variant]), *cells])
    note = (
        "The number of data sets on which the variant is significantly better / tied / significantly "
        f"worse, by a paired t-test at the {100 * results.alpha:g}% level. In brackets: by the "
        "Nadeau-Bengio corrected test."
    )
    notes = [note if len(results.fold_numbers) > 1 else f"Withheld: {ONE_FOLD}.", _SHARED_SETTINGS]
    header = ["Variant", "Base", *(METRICS[metric].title for metric in results.metrics)]
    return Table("side_claims", "Variants against their base methods", header, rows, notes, text_columns=2)


def _against_base(results: Results, variant: str, name: str, judged: list[list[_Judged]]) -> Table:
    base = results.title(results.variants[variant])
    rows: list[Row] = [
        [dataset, *(cell.shown for cell in cells)]
        for dataset, cells in zip(datasets_of(results, variant), judged, strict=True)
    ]
    note = (
        "▲: the variant is significantly better; ▼: significantly worse "
        f"(paired t-test at the {100 * results.alpha:g}% level)."
    )
    notes = [
        f"The variant's mean, with that of {base} on the same folds in brackets.",
        note if len(results.fold_numbers) > 1 else f"Tests withheld: {ONE_FOLD}.",
        _SHARED_SETTINGS,
    ]
    header = ["Data set", *(METRICS[metric].title for metric in results.metrics)]
    return Table(name, f"{results.title(variant)} against {base}", header, rows, notes, supplementary=True)


def _judge(results: Results, variant: str, dataset: str, metric: str) -> _Judged:
    ours, base = (
        results.per_fold(metric, dataset, method) for method in (variant, results.variants[variant])
    )
    outcomes = [UNTESTED, UNTESTED]
    if len(ours) > 1 and not np.isnan(ours - base).any():
        improvement = gain(metric, float((ours - base).mean()))
        p_values = [
            stats.paired_t_test(ours, base, ratio)[1] for ratio in (0, results.test_to_train(dataset))
        ]
        outcomes = [outcome(improvement, float(p), results.alpha) for p in p_values]
    shown, shown_base = (number(values.mean(), digits(metric)) for values in (ours, base))
    return _Judged(marked(shown, outcomes[0], f"({shown_base})"), *outcomes)


def _record(outcomes: list[str]) -> str:
    counts = [outcomes.count(word) for word in ("win", "tie", "loss")]
    return " / ".join(map(str, counts)) if sum(counts) else MISSING


def _under_both_tie_rules(results: Results) -> Table:
    base = results.variants[_VOTES]
    in_paper = comparable_datasets(results) if results.definition(base).get("paper_method") else []
    printed = published("scores").set_index(["metric", "dataset", "method"])["mean"].to_dict()
    rows = []
    for metric in _RANKING_METRICS:
        for index, dataset in enumerate(datasets_of(results, _VOTES)):
            means = [
                results.per_fold(column, dataset, method).mean()
                for method in (base, _VOTES)
                for column in (metric, f"{metric}_ties_by_index")
            ]
            means.append(printed[metric, dataset, base] if dataset in in_paper else math.nan)
            rows.append(["" if index else METRICS[metric].title, dataset, *map(number, means)])
    header = [
        "Metric",
        "Data set",
        "Probabilities, worst",
        "Probabilities, by index",
        "Votes, worst",
        "Votes, by index",
    ]
    note = (
        "Worst: tied labels take the worst rank, as in every other table. By index: ties are broken by "
        "the order of the label columns, as Mulan does."
    )
    title = f"{results.title(base)} under both tie rules"
    return Table("tie_rules", title, [*header, "Published"], rows, [note], text_columns=2, supplementary=True)
