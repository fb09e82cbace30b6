"""Scores fold by fold, and against the time that they cost."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator, StrMethodFormatter

from ncem_bench.report.compare import Comparison
from ncem_bench.report.cost import frontier, machines_note, seconds_per_fold, timed_methods
from ncem_bench.report.figures.style import BLUE, FAINT, GREY, INK, Chart, label, look, name_rows, panels
from ncem_bench.report.results import Results, Scores
from ncem_bench.report.tables.scores import direction

_COLUMNS = 3
# A logarithmic axis has no place for a fit that the clock rounded to zero.
_SHORTEST_SECONDS = 1e-3


def spread_charts(comparison: Comparison) -> Iterator[Chart]:
    results = comparison.results
    for scores in _defined(results):
        caption = f"Each dot is a fold or a seed, and the bar is their mean. Scales differ. {scores.omission}"
        title = f"{results.metric(scores.metric).title} on each fold"
        yield Chart(f"folds_{scores.metric}", title, caption.strip(), partial(_draw_spread, results, scores))


def time_charts(comparison: Comparison) -> Iterator[Chart]:
    results = comparison.results
    if len(timed_methods(results)) > 1 and _defined(results):
        caption = (
            "Both axes are means over the data sets. Training time includes the search. The line is the best "
            "score that each time can buy."
        )
        caption = f"{caption} {machines_note(results, results.datasets)}".strip()
        caption = " ".join(filter(None, [caption, *(scores.omission for scores in _defined(results))]))
        yield Chart(
            "quality_against_time", "Quality against training time", caption, partial(_draw_time, results)
        )


def _defined(results: Results) -> list[Scores]:
    return [scores for scores in map(results.scores, results.metrics) if scores.means.size]


def _draw_spread(results: Results, scores: Scores, figure: Figure) -> None:
    names = list(map(results.title, scores.methods))
    rows = np.arange(len(names))
    grid = panels(figure, len(scores.datasets), _COLUMNS, height=0.65 + 0.17 * len(names))
    for index, (axes, dataset, values) in enumerate(zip(grid, scores.datasets, scores.values, strict=True)):
        axes.hlines(rows, 0, 1, transform=axes.get_yaxis_transform(), color=FAINT, linewidth=0.6, zorder=0)
        dots = np.repeat(rows, values.shape[1])
        axes.plot(values.ravel(), dots, "o", color=BLUE, alpha=0.45, markersize=4, markeredgewidth=0)
        axes.plot(values.mean(axis=1), rows, "|", color=INK, markersize=10, markeredgewidth=1.6)
        name_rows(axes, names, labelled=index % _COLUMNS == 0)
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        axes.spines["left"].set_visible(False)
        # Fixing y spares matplotlib a slow search for the title's place.
        axes.set_title(label(dataset), y=1)
    figure.supxlabel(
        f"{results.metric(scores.metric).title} ({direction(results.metric(scores.metric)).lower()})"
    )


def _draw_time(results: Results, figure: Figure) -> None:
    defined = _defined(results)
    seconds = seconds_per_fold(results, results.datasets).clip(lower=_SHORTEST_SECONDS)
    looks = {method: look(index) for index, method in enumerate(timed_methods(results))}
    legend_columns = min(4, len(looks))
    margin = 0.8 + 0.2 * len(looks) / legend_columns
    grid = panels(figure, len(defined), 2 if len(defined) == 4 else _COLUMNS, height=2.6, margin=margin)
    for axes, scores in zip(grid, defined, strict=True):
        means = pd.Series(scores.means.mean(axis=0), index=scores.methods)
        best = frontier(seconds, results.metric(scores.metric).gain(means))
        axes.step(seconds[best], means[best], where="post", color=GREY, linewidth=0.8)
        for method, mean in means.items():
            if method in looks:
                axes.plot(seconds[method], mean, markersize=8, mec="white", mew=0.5, **looks[method])
        axes.set_xscale("log")
        axes.set_xlim(seconds.min() / 2, seconds.max() * 2)
        wide = seconds.max() > 10 * seconds.min()
        axes.xaxis.set_major_locator(LogLocator(subs=(1,) if wide else (1, 2, 5)))
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axes.xaxis.set_minor_locator(NullLocator())
        axes.margins(y=0.1)
        axes.grid()
        axes.set_title(
            f"{results.metric(scores.metric).title}\n({direction(results.metric(scores.metric)).lower()})",
            y=1,
        )
        axes.set_xlabel("Seconds per fold")
    handles = [Line2D([], [], linestyle="", markersize=7, **style) for style in looks.values()]
    names = [label(results.title(method)) for method in looks]
    figure.legend(handles, names, loc="outside lower center", ncols=legend_columns)
