"""A heat map of our means minus the published ones."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from ncem_bench.metrics.registry import METRICS
from ncem_bench.replication.verdicts import PAPER_METRICS, SMALLEST_TOLERANCE, comparable_datasets
from ncem_bench.report.figures.style import INK, Chart, Figure, label, name_rows, panels
from ncem_bench.report.markup import number
from ncem_bench.report.results import Results

_LEVELS = {
    "much worse": "#b84e00",
    "worse": "#f6c9a3",
    "matches": "#f3f4f6",
    "better": "#b3d7ee",
    "much better": "#00659e",
}
_MUCH = 3


def charts(results: Results, cells: pd.DataFrame) -> Iterator[Chart]:
    if not cells.empty:
        caption = (
            f"A cell matches within the larger of the published standard deviation and {SMALLEST_TOLERANCE}; "
            f"'much' is more than {_MUCH} times that. Micro-F1 is taken at 0.5 for LEAD and LIFT."
        )
        methods = [results.title(method) for method in results.methods if method in set(cells["method"])]
        titled = cells.assign(method=cells["method"].map(results.title))
        draw = partial(_draw, titled, comparable_datasets(results), methods)
        yield Chart("replication", "Our mean minus the published mean", caption, draw)


def _draw(cells: pd.DataFrame, datasets: list[str], methods: list[str], figure: Figure) -> None:
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import BoundaryNorm, ListedColormap

    # Colours come from the verdict, so that the figure and replication.csv cannot disagree at a boundary.
    side = cells["verdict"].map({"worse": -1, "matches": 0, "better": 1})
    cells = cells.assign(level=side * (1 + (cells["difference"].abs() > _MUCH * cells["tolerance"])))
    colours = ListedColormap(list(_LEVELS.values()))
    scale = BoundaryNorm(np.arange(-2.5, 3), colours.N)

    grid = panels(figure, len(PAPER_METRICS), columns=2, height=0.6 + 0.22 * len(datasets), margin=1.1)
    for index, (axes, metric) in enumerate(zip(grid, PAPER_METRICS, strict=True)):
        table = cells[cells["metric"] == metric].pivot(index="dataset", columns="method")
        levels, differences = (
            table[key].loc[datasets, methods].to_numpy(float) for key in ("level", "difference")
        )
        edges = np.arange(len(methods) + 1) - 0.5, np.arange(len(datasets) + 1) - 0.5
        axes.pcolormesh(*edges, levels, cmap=colours, norm=scale, edgecolors="white", linewidth=1)
        for (row, column), difference in np.ndenumerate(differences):
            colour = "white" if abs(levels[row, column]) == 2 else INK
            text = number(difference, sign="+")
            axes.text(column, row, text, ha="center", va="center", size=7.5, color=colour, in_layout=False)
        name_rows(axes, datasets, labelled=index % 2 == 0)
        axes.set_xticks(range(len(methods)), list(map(label, methods)))
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        better = "higher" if METRICS[metric].higher_is_better else "lower"
        at_half = cells.loc[
            (cells["metric"] == metric) & (cells["threshold_rule"] == "half"), "method"
        ].unique()
        rule = f"; {', '.join(at_half)} at 0.5" if len(at_half) else ""
        axes.set_title(f"{METRICS[metric].title} ({better} is better{rule})")
    key = figure.colorbar(
        ScalarMappable(scale, colours),
        ax=grid,
        location="bottom",
        shrink=0.6,
        aspect=40,
        pad=0.25 / figure.get_figheight(),
    )
    key.set_ticks(range(-2, 3), labels=list(_LEVELS))
    key.ax.tick_params(which="both", length=0)
