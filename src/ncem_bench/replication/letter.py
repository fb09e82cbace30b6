"""How much of the replication rests on our departures from the paper's letter."""

from collections.abc import Iterator

import pandas as pd

from ncem_bench.metrics.registry import METRICS
from ncem_bench.replication.verdicts import PAPER_METRICS, verdict
from ncem_bench.report.markup import Cell, Row, Table, counted, number
from ncem_bench.report.results import Results

_SUFFIX = "-letter"


def tables(results: Results, cells: pd.DataFrame) -> Iterator[Table]:
    methods = [method for method in results.methods if method in set(cells["method"])]
    swapped = {method: method + _SUFFIX for method in methods if method + _SUFFIX in results.variants}
    datasets = [
        dataset
        for dataset in cells["dataset"].unique()
        if all((dataset, variant) in results.pairs for variant in swapped.values())
    ]
    if not swapped or not datasets:
        return
    cells = cells[cells["dataset"].isin(datasets)]

    def matched(method: str) -> Cell:
        own = cells[cells["method"] == method]
        usual = int((own["verdict"] != "worse").sum())
        if method not in swapped:
            return Cell(f"{usual} of {len(own)}")
        verdicts = [
            verdict(
                cell.metric,
                results.per_fold(cell.metric, cell.dataset, swapped[method]).mean() - cell.published_mean,
                cell.published_std,
            )
            for cell in own.itertuples()
        ]
        return Cell(f"{len(own) - verdicts.count('worse')} of {len(own)}", f"({usual})")

    def ranks(metric: str) -> list[Cell]:
        to_the_letter = results.average_ranks(metric, datasets, [swapped.get(name, name) for name in methods])
        usual = results.average_ranks(metric, datasets, methods)
        return [
            Cell(number(rank, 2), f"({before:.2f})", bold=rank == to_the_letter.min())
            for rank, before in zip(to_the_letter, usual, strict=True)
        ]

    rows: list[Row] = [
        [results.title(swapped.get(method, method)), matched(method), *row]
        for method, *row in zip(methods, *map(ranks, PAPER_METRICS), strict=True)
    ]
    note = (
        f"Published figures matched or beaten, and average ranks, over {counted(len(datasets), 'data set')}. "
        "In brackets: the same with every method as usual."
    )
    header = ["Method", "Matches or beats", *(METRICS[metric].title for metric in PAPER_METRICS)]
    yield Table("letter", "The replication with the paper's training to the letter", header, rows, [note])
