"""What knowing half of a row's labels adds: blind against informed."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from ncem_bench.report.compare import Comparison
from ncem_bench.report.figures.style import BLUE, GREY, ORANGE, Chart, Figure, label, name_rows, panels
from ncem_bench.report.tables.conditional import EXPLANATION, mean_areas, rival_note

_COLUMNS = 4


def charts(comparison: Comparison) -> Iterator[Chart]:
    results = comparison.results
    if not results.conditional.empty:
        caption = f"{EXPLANATION} {rival_note(results)}".strip()
        title = "What knowing half of the labels adds"
        areas = [each.rename(columns=results.title) for each in mean_areas(results)]
        yield Chart("blind_against_informed", title, caption, partial(_draw, *areas))


def _draw(blind: pd.DataFrame, informed: pd.DataFrame, figure: Figure) -> None:
    rows = np.arange(len(blind))
    grid = panels(figure, len(blind.columns), _COLUMNS, height=0.9 + 0.24 * len(blind))
    for index, (axes, method) in enumerate(zip(grid, blind.columns, strict=True)):
        axes.hlines(rows, blind[method], informed[method], color=GREY, linewidth=1.2)
        marks = [
            *axes.plot(blind[method], rows, "o", color=ORANGE, markerfacecolor="white", markersize=7),
            *axes.plot(informed[method], rows, "o", color=BLUE, markersize=4.5),
        ]
        name_rows(axes, list(blind.index), labelled=index % _COLUMNS == 0)
        axes.set_xlim(-0.03, 1.03)
        axes.set_xticks([0, 0.25, 0.5, 0.75, 1], ["0", "0.25", "0.5", "0.75", "1"])
        axes.set_xlabel("Area under the curve")
        axes.set_title(label(method), y=1)
        axes.grid(axis="x")
    figure.legend(marks, ["Blind", "Informed"], loc="outside lower center", ncols=2)
