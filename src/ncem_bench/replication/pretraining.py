"""The paper's Figure 2: NCEM with and without pre-training."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ncem_bench.report.figures.style import BLUE, ORANGE, Chart, name_rows, panels
from ncem_bench.report.results import Results
from ncem_bench.report.tables.side_claims import datasets_of
from ncem_bench.report.within_datasets import mean_and_std

_NO_PRETRAINING = "ncem-no-pretraining"
_WITH: dict[str, Any] = {"label": "With pre-training", "color": "#56B4E9", "edgecolor": BLUE}
_WITHOUT: dict[str, Any] = {"label": "Without", "color": "#fbe6d4", "edgecolor": ORANGE, "hatch": "////"}


def charts(results: Results) -> Iterator[Chart]:
    if _NO_PRETRAINING in results.variants:
        title = f"{results.title(results.variants[_NO_PRETRAINING])} with and without pre-training"
        caption = "As the paper's Figure 2. Both use the hyper-parameters that were chosen with pre-training."
        if any(results.design(dataset).spread for dataset in results.datasets):
            caption += " Whiskers are one standard deviation over the folds."
        yield Chart("pretraining", title, caption, partial(_draw_pretraining, results))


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
