"""The data sets, each metric's means, and the average ranks."""

import math
from collections.abc import Iterator

from ncem_bench.metrics.registry import METRICS
from ncem_bench.report.compare import Comparison
from ncem_bench.report.markup import MISSING, Cell, Row, Table, counted, number
from ncem_bench.report.outcomes import gain
from ncem_bench.report.results import Results
from ncem_bench.stats import TIE_TOLERANCE


def mean_tables(comparison: Comparison) -> Iterator[Table]:
    for metric in comparison.results.metrics:
        yield _means(comparison, metric)


def direction(metric: str) -> str:
    return "Higher is better" if METRICS[metric].higher_is_better else "Lower is better"


def dataset_tables(comparison: Comparison) -> Iterator[Table]:
    results = comparison.results
    rows = [
        [
            *(row.dataset, row.family or row.dataset),
            *(f"{int(count):,}" for count in (row.instances, row.features, row.labels)),
            number(row.cardinality),
            number(
                results.rows_of_any_method(row.dataset)["unranked_rows"].astype(float).sum(min_count=1), 0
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


def rank_tables(comparison: Comparison) -> Iterator[Table]:
    results = comparison.results
    columns = [_rank_cells(comparison, metric) for metric in results.metrics]
    rows: list[Row] = [
        [results.title(method), *(cells[method] for cells in columns)] for method in results.methods
    ]
    yield Table(
        "ranks",
        f"Average rank over {counted(len(results.datasets), 'data set')}",
        ["Method", *(METRICS[metric].title for metric in results.metrics)],
        rows,
        ["Rank 1 is the best mean on a data set.", *(results.scores(m).omission for m in results.metrics)],
    )


def _rank_cells(comparison: Comparison, metric: str) -> dict[str, Cell]:
    ranking, leaders = comparison.ranking(metric), comparison.leaders(metric)
    return {
        method: Cell(number(ranking.get(method, math.nan), 2), bold=method in leaders)
        for method in comparison.results.methods
    }


def _means(comparison: Comparison, metric: str) -> Table:
    results = comparison.results
    summary = comparison.summary[comparison.summary["metric"] == metric]
    rows = []
    for dataset, cells in summary.groupby("dataset", sort=False):
        gains = gain(metric, 1.0) * cells["mean"]
        best = gains >= gains.max() - TIE_TOLERANCE
        means = [_mean_cell(metric, *cell) for cell in zip(cells["mean"], cells["std"], best, strict=True)]
        rows.append([dataset, *means])
    folds = len(results.fold_numbers)
    shown = f"Mean ± standard deviation over {folds} folds" if folds > 1 else "The score on one fold"
    notes = [
        f"{shown}. {direction(metric)}; the best before rounding is in bold.",
        _threshold_note(results, metric) if METRICS[metric].takes == "labels" else METRICS[metric].note,
        results.scores(metric).omission,
        results.per_label_note,
    ]
    footer: list[Cell | str] = ["Average rank", *_rank_cells(comparison, metric).values()]
    header = ["Data set", *map(results.title, results.methods)]
    return Table(metric, METRICS[metric].title, header, rows, notes, [footer])


def _threshold_note(results: Results, metric: str) -> str:
    rule = results.provenance["decide_for"]
    aim = METRICS[metric if rule == "each" else rule].title
    return f"Each method's scores are cut where {aim} is best on validation rows of the training fold."


def _mean_cell(metric: str, mean: float, std: float, best: bool) -> Cell:
    if math.isnan(mean):
        return Cell(MISSING)
    spread = "" if math.isnan(std) else f"± {number(std, METRICS[metric].digits)}"
    return Cell(number(mean, METRICS[metric].digits), spread, bold=best)
