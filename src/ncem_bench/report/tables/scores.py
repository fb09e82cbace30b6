"""The data sets, each metric's means, and the average ranks."""

import math
from collections.abc import Iterator
from dataclasses import replace

from ncem_bench.metrics.registry import METRICS, Metric
from ncem_bench.report.compare import Comparison
from ncem_bench.report.markup import MISSING, Cell, Row, Table, counted, marked, number
from ncem_bench.report.paired import ONE_FOLD
from ncem_bench.report.results import Results
from ncem_bench.report.within_datasets import mean_and_std
from ncem_bench.stats.significance import TIE_TOLERANCE, Floats


def mean_tables(comparison: Comparison) -> Iterator[Table]:
    for metric in comparison.results.metrics:
        yield _means(comparison, metric)


def direction(metric: Metric) -> str:
    return "Higher is better" if metric.higher_is_better else "Lower is better"


def spread_note(results: Results) -> str:
    over = results.by_design(
        lambda design: design.spread or ("the given split" if design.given else "one fold")
    )
    several = any(results.design(dataset).spread for dataset in results.datasets)
    return f"Mean ± standard deviation over {over}." if several else f"The score on {over}."


def mean_cell(metric: Metric, values: Floats, outcome: str = "", best: bool = False) -> Cell:
    mean, std = mean_and_std(values)
    if math.isnan(mean):
        return Cell(MISSING)
    spread = "" if math.isnan(std) else f"± {number(std, metric.digits)}"
    return replace(marked(number(mean, metric.digits), outcome, spread), bold=best)


def marks_note(results: Results, opponent: str) -> str:
    if not results.can_be_tested:
        return f"Tests withheld: {ONE_FOLD}."
    return (
        f"▲: significantly better than {opponent}; ▼: significantly worse, by {results.test_wording(True)}."
    )


def dataset_tables(comparison: Comparison) -> Iterator[Table]:
    results = comparison.results
    rows = [
        [
            *(row.dataset, row.family or row.dataset),
            f"{int(row.instances):,}",
            f"{int(row.features):,}" + " + text" * (getattr(row, "text_columns", 0) > 0),
            f"{int(row.labels):,}",
            number(row.cardinality),
            number(
                results.rows_of_any_method(row.dataset)["unranked_rows"].astype(float).sum(min_count=1)
                / results.repeats,
                0,
            ),
        ]
        for row in results.dataset_table.itertuples()
    ]
    header = ["Data set", "Family", "Instances", "Features", "Labels", "Cardinality", "Unranked rows"]
    note = (
        "Cardinality is the mean number of labels on a row. Unranked rows are test rows with no label or "
        "with every label, which ranking loss, coverage and average precision leave out."
    )
    yield Table("datasets", "Data sets", header, rows, [note], text_columns=2)
    if len(results.audit):
        findings = results.audit[["dataset", "check", "severity", "detail"]].to_numpy().tolist()
        note = "A fault makes results wrong, a warning may, and a note is worth knowing. The audit changes no data."
        header = ["Data set", "Check", "Severity", "Detail"]
        yield Table(
            "audit", "What the audit found", header, findings, [note], text_columns=4, supplementary=True
        )


def views(results: Results) -> Iterator[tuple[str, list[str], str, str]]:
    """All data sets, then any that are held out: a table's suffix, the sets, their noun and a note."""
    if results.datasets:
        yield "", results.datasets, "data set", _development_note(results)
    held_out = [name for name in results.datasets if name not in results.development_datasets]
    if held_out and results.development_datasets:
        yield "_held_out", held_out, "held-out data set", f"Not used in development: {', '.join(held_out)}."


def _development_note(results: Results) -> str:
    names = ", ".join(results.development_datasets)
    return f"Used in development, and so not held out: {names}." if names else ""


def rank_tables(comparison: Comparison) -> Iterator[Table]:
    results = comparison.results
    for suffix, datasets, noun, note in views(results):
        columns = [rank_cells(results, metric, datasets) for metric in results.metrics]
        yield Table(
            f"ranks{suffix}",
            f"Average rank over {counted(len(datasets), noun)}",
            ["Method", *(results.metric(metric).title for metric in results.metrics)],
            [[results.title(method), *(cells[method] for cells in columns)] for method in results.methods],
            [
                "Rank 1 is the best mean on a data set.",
                note,
                *(results.scores(m).omission for m in results.metrics),
            ],
        )


def average_ranks(results: Results, metric: str, datasets: list[str]) -> dict[str, float]:
    """Of the methods that have the metric, over those of these data sets on which it is defined."""
    scores = results.scores(metric)
    datasets = [name for name in scores.datasets if name in datasets]
    if not datasets or not scores.methods:
        return {}
    return dict(zip(scores.methods, results.average_ranks(metric, datasets, scores.methods), strict=True))


def rank_cells(results: Results, metric: str, datasets: list[str]) -> dict[str, Cell]:
    ranks = average_ranks(results, metric, datasets)
    return dict.fromkeys(results.methods, Cell(MISSING)) | {
        method: Cell(number(rank, 2), bold=rank <= min(ranks.values()) + TIE_TOLERANCE)
        for method, rank in ranks.items()
    }


def _means(comparison: Comparison, name: str) -> Table:
    results, control = comparison.results, comparison.results.control
    metric, summary = results.metric(name), comparison.summary[comparison.summary["metric"] == name]
    tests = comparison.ttests[
        (comparison.ttests["metric"] == name) & (comparison.ttests["opponent"] == control)
    ]
    outcomes = tests.set_index(["dataset", "method"])["outcome_corrected"].to_dict()
    rows: list[Row] = []
    for dataset, cells in summary.groupby("dataset", sort=False):
        gains = metric.gain(cells["mean"])
        means = [
            Cell(MISSING)
            if math.isnan(gain)
            else mean_cell(
                metric,
                results.per_fold(name, dataset, method),
                outcomes.get((dataset, method), ""),
                gain >= gains.max() - TIE_TOLERANCE,
            )
            for method, gain in zip(results.methods, gains, strict=True)
        ]
        rows.append([dataset, *means])
    notes = [
        f"{spread_note(results)} {direction(metric)}; the best before rounding is in bold.",
        marks_note(results, results.title(control)) if control and outcomes else "",
        *(
            [_threshold_note(results, name), results.fixed_threshold_note]
            if metric.takes == "labels"
            else [metric.note]
        ),
        results.scores(name).omission,
        results.per_label_note,
        _development_note(results),
    ]
    footer: list[Row] = [["Average rank", *rank_cells(results, name, results.datasets).values()]]
    if control and outcomes and results.can_be_tested:
        counts = [
            "" if method == control else comparison.record(name, method, control, "_corrected") or MISSING
            for method in results.methods
        ]
        footer.append(["Better / tied / worse", *counts])
    return Table(name, metric.title, ["Data set", *map(results.title, results.methods)], rows, notes, footer)


def _threshold_note(results: Results, metric: str) -> str:
    rule = results.provenance["decide_for"]
    aim = (
        results.metric(metric if metric in METRICS else "micro_f1")
        if rule == "each"
        else results.metric(rule)
    )
    return f"Each method's scores are cut where {aim.title} is best on validation rows of the training fold."
