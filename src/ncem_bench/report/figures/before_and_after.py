"""Paired figures: with and without pre-training, and blind against informed."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ncem_bench.report.compare import Comparison
from ncem_bench.report.figures.style import BLUE, GREY, ORANGE, Chart, label, name_rows, panels
from ncem_bench.report.results import Results
from ncem_bench.report.tables.conditional import EXPLANATION, mean_areas, rival_note
from ncem_bench.report.tables.side_claims import datasets_of
from ncem_bench.report.within_datasets import mean_and_std

_NO_PRETRAINING = "ncem-no-pretraining"
_COLUMNS = 4
_WITH: dict[str, Any] = {"label": "With pre-training", "color": "#56B4E9", "edgecolor": BLUE}
_WITHOUT: dict[str, Any] = {"label": "Without", "color": "#fbe6d4", "edgecolor": ORANGE, "hatch": "////"}


def pretraining_charts(comparison: Comparison) -> Iterator[Chart]:
    results = comparison.results
    if _NO_PRETRAINING in results.variants:
        title = f"{results.title(results.variants[_NO_PRETRAINING])} with and without pre-training"
        caption = "As the paper's Figure 2. Both use the settings that were chosen with pre-training."
        if len(results.fold_numbers) > 1:
            caption += " Whiskers are one standard deviation over the folds."
        yield Chart("pretraining", title, caption, partial(_draw_pretraining, results))


def conditional_charts(comparison: Comparison) -> Iterator[Chart]:
    results = comparison.results
    if not results.conditional.empty:
        caption = f"{EXPLANATION} {rival_note(results)}".strip()
        title = "What knowing half of the labels adds"
        yield Chart("blind_against_informed", title, caption, partial(_draw_conditional, results))


def _draw_pretraining(results: Results, figure: Figure) -> None:
    datasets = datasets_of(results, _NO_PRETRAINING)
    (axes,) = panels(figure, 1, 1, height=0.36 * len(datasets), margin=1.5)
    for method, offset, style in (
        (results.variants[_NO_PRETRAINING], -0.19, _WITH),
        (_NO_PRETRAINING, 0.19, _WITHOUT),
    ):
        losses = [results.per_fold("ranking_loss", dataset, method) for dataset in datasets]
        means, stds = np.array(list(map(mean_and_std, losses))).T
        rows = np.arange(len(datasets)) + offset
        axes.barh(rows, means, height=0.36, xerr=np.nan_to_num(stds), error_kw={"linewidth": 1}, **style)
    name_rows(axes, datasets)
    axes.set_xlabel("Ranking loss (lower is better)")
    axes.grid(axis="x")
    figure.legend(loc="outside lower center", ncols=2)


def _draw_conditional(results: Results, figure: Figure) -> None:
    blind, informed = mean_areas(results)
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
        axes.set_title(label(results.title(method)), y=1)
        axes.grid(axis="x")
    figure.legend(marks, ["Blind", "Informed"], loc="outside lower center", ncols=2)
