"""Scores against the time that they cost."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from ncem_bench.report.compare import Comparison
from ncem_bench.report.cost import frontier, machines_note, seconds_per_fold, timed_methods
from ncem_bench.report.figures.style import (
    GREY,
    Chart,
    Figure,
    label,
    look,
    panels,
)
from ncem_bench.report.results import Results, Scores
from ncem_bench.report.tables.scores import direction

_COLUMNS = 3
# A logarithmic axis has no place for a fit that the clock rounded to zero.
_SHORTEST_SECONDS = 1e-3


def time_charts(comparison: Comparison) -> Iterator[Chart]:
    results = comparison.results
    if len(timed_methods(results)) > 1 and _defined(results):
        caption = (
            "Both axes are means over the data sets. Training time includes the search. The line is the best "
            "score that each time can buy."
        )
        caption = f"{caption} {machines_note(results, results.datasets)}".strip()
        caption = " ".join(filter(None, [caption, *(scores.omission for scores in _defined(results))]))
        seconds = seconds_per_fold(results, results.datasets).clip(lower=_SHORTEST_SECONDS)
        metrics = []
        for scores in _defined(results):
            metric = results.metric(scores.metric)
            means = pd.Series(scores.means.mean(axis=0), index=scores.methods).rename(results.title)
            metrics.append((f"{metric.title}\n({direction(metric).lower()})", metric.gain(1), means))
        draw = partial(_draw_time, seconds.rename(results.title), metrics)
        yield Chart("quality_against_time", "Quality against training time", caption, draw)


def _defined(results: Results) -> list[Scores]:
    return [scores for scores in map(results.scores, results.metrics) if scores.means.size]


def _draw_time(seconds: pd.Series, metrics: list[tuple[str, int, pd.Series]], figure: Figure) -> None:
    """Each metric has its title, the sign of an improvement, and the methods' means."""
    from matplotlib.lines import Line2D
    from matplotlib.ticker import LogLocator

    looks = {method: look(index) for index, method in enumerate(seconds.index)}
    legend_columns = min(4, len(looks))
    margin = 0.8 + 0.2 * len(looks) / legend_columns
    grid = panels(figure, len(metrics), 2 if len(metrics) == 4 else _COLUMNS, height=2.6, margin=margin)
    for axes, (title, sign, means) in zip(grid, metrics, strict=True):
        best = frontier(seconds, sign * means)
        axes.step(seconds[best], means[best], where="post", color=GREY, linewidth=0.8)
        for method, mean in means.items():
            if method in looks:
                axes.plot(seconds[method], mean, markersize=8, mec="white", mew=0.5, **looks[method])
        axes.set_xscale("log")
        axes.set_xlim(seconds.min() / 2, seconds.max() * 2)
        wide = seconds.max() > 10 * seconds.min()
        axes.xaxis.set_major_locator(LogLocator(subs=(1,) if wide else (1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
        axes.margins(y=0.1)
        axes.grid()
        axes.set_title(title, y=1)
        axes.set_xlabel("Seconds per fold")
    handles = [Line2D([], [], linestyle="", markersize=7, **style) for style in looks.values()]
    figure.legend(handles, list(map(label, looks)), loc="outside lower center", ncols=legend_columns)
