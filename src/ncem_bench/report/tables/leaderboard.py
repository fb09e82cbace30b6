"""Every method on one line, best first: its means, its average ranks and its cost."""

import math
from collections.abc import Iterator

from ncem_bench.report.compare import Comparison
from ncem_bench.report.cost import machines_note, seconds_per_fold
from ncem_bench.report.markup import MISSING, Cell, Row, Table, counted, number
from ncem_bench.report.results import Results
from ncem_bench.report.tables.scores import average_ranks, rank_cells, views


def tables(comparison: Comparison) -> Iterator[Table]:
    results = comparison.results
    for suffix, datasets, noun, note in views(results):
        columns = [_cells(results, metric, datasets) for metric in results.metrics]
        seconds, ranks = (
            seconds_per_fold(results, datasets),
            average_ranks(results, results.metrics[0], datasets),
        )
        rows: list[Row] = [
            [
                results.title(method),
                *(cells[method] for cells in columns),
                _seconds(seconds.get(method, math.nan)),
            ]
            for method in sorted(results.methods, key=lambda method: ranks.get(method, math.inf))
        ]
        titles = [results.metric(metric).title for metric in results.metrics]
        notes = [
            "Each cell has the mean over the data sets and, in brackets, the average rank. The best rank is in "
            f"bold, and the rows are sorted by the rank on {titles[0]}. Seconds are the processor time of "
            "training one fold, including the search.",
            machines_note(results, datasets),
            note,
            *(results.scores(metric).omission for metric in results.metrics),
        ]
        title = f"Scores and cost over {counted(len(datasets), noun)}"
        yield Table(f"leaderboard{suffix}", title, ["Method", *titles, "Seconds"], rows, notes)


def _cells(results: Results, metric: str, datasets: list[str]) -> dict[str, Cell]:
    scores, cells = results.scores(metric), rank_cells(results, metric, datasets)
    means = scores.means[[name in datasets for name in scores.datasets]]
    for method, column in zip(scores.methods, means.T, strict=True):
        if (rank := cells[method]).text != MISSING:
            cells[method] = Cell(number(column.mean(), results.metric(metric).digits), f"({rank})", rank.bold)
    return cells


def _seconds(seconds: float) -> str:
    return number(seconds, 0 if seconds >= 10 else 1 if seconds >= 1 else 2)
