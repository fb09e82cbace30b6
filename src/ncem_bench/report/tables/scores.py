"""The data sets, each metric's means, and the average ranks: the paper's Tables II to VI."""

import math
from collections.abc import Iterator

from ncem_bench.metric_names import METRICS
from ncem_bench.report.compare import Comparison
from ncem_bench.report.markup import MISSING, Cell, Row, Table, counted, number

_IN_THE_PAPER = {
    "ranking_loss": "Table III",
    "coverage": "Table IV",
    "average_precision": "Table V",
    "micro_f1": "Table VI",
    "micro_f1_at_half": "Table VI",
}
_THRESHOLD_RULES = {
    "micro_f1": "Each method's threshold is chosen on validation rows of the training fold.",
    "micro_f1_at_half": "Every method's scores are cut at 0.5.",
}
# With hundreds of labels these are near 0.01, where three decimals would hide the differences.
_FOUR_DECIMALS = ("hamming_loss", "brier")


def mean_tables(comparison: Comparison) -> Iterator[Table]:
    for metric in comparison.results.metrics:
        yield _means(comparison, metric)


def digits(metric: str) -> int:
    return 4 if metric in _FOUR_DECIMALS else 3


def direction(metric: str) -> str:
    return "Higher is better" if METRICS[metric].higher_is_better else "Lower is better"


def dataset_tables(comparison: Comparison) -> Iterator[Table]:
    results = comparison.results
    first_method = results.methods[0]
    rows = [
        [
            *(row.dataset, row.family or row.dataset),
            *(f"{int(count):,}" for count in (row.instances, row.features, row.labels)),
            number(row.cardinality),
            f"{results.per_fold('unranked_rows', row.dataset, first_method).sum():,.0f}",
        ]
        for row in results.dataset_table.itertuples()
    ]
    header = ["Data set", "Family", "Instances", "Features", "Labels", "Cardinality", "Unranked rows"]
    note = (
        "Cardinality is the mean number of labels on a row. Unranked rows are test rows with no label or "
        "with every label, which ranking loss, coverage and average precision leave out."
    )
    yield Table("datasets", "Data sets", header, rows, [note], text_columns=2, in_paper="Table II")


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
        best = cells["rank"].min()
        means = [_mean_cell(metric, c.mean, c.std, c.rank == best) for c in cells.itertuples()]
        rows.append([dataset, *means])
    folds = len(results.fold_numbers)
    shown = f"Mean ± standard deviation over {folds} folds" if folds > 1 else "The score on one fold"
    notes = [
        f"{shown}. {direction(metric)}; the best before rounding is in bold.",
        _THRESHOLD_RULES.get(metric, ""),
        results.scores(metric).omission,
    ]
    footer: list[Cell | str] = ["Average rank", *_rank_cells(comparison, metric).values()]
    header = ["Data set", *map(results.title, results.methods)]
    in_paper = _IN_THE_PAPER.get(metric, "")
    return Table(metric, METRICS[metric].title, header, rows, notes, [footer], in_paper=in_paper)


def _mean_cell(metric: str, mean: float, std: float, best: bool) -> Cell:
    if math.isnan(mean):
        return Cell(MISSING)
    spread = "" if math.isnan(std) else f"± {number(std, digits(metric))}"
    return Cell(number(mean, digits(metric)), spread, bold=best)
