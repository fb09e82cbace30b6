"""A method's scores against the values of one of its parameters."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ncem_bench.report.figures.style import Chart, label, look, panels
from ncem_bench.report.markup import file_stems
from ncem_bench.report.results import Results
from ncem_bench.report.tables.scores import direction, spread_note
from ncem_bench.report.tables.variants import grouped_variants
from ncem_bench.report.within_datasets import mean_and_std


def charts(results: Results) -> Iterator[Chart]:
    groups = grouped_variants(results, swept=True)
    stems = file_stems("sweep", map(" ".join, groups))
    for (method, param), variants in groups.items():
        caption = f"{spread_note(results)} These are test scores, so they must not be used to choose a value."
        title = f"{results.title(method)} against {param}"
        yield Chart(stems[f"{method} {param}"], title, caption, partial(_draw, results, param, variants))


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _draw(results: Results, param: str, variants: list[str], figure: Figure) -> None:
    varies = results.own_variants
    numeric = all(_is_number(varies[name]["value"]) for name in variants)
    variants = sorted(variants, key=lambda name: varies[name]["value"]) if numeric else variants
    places = np.array(
        [varies[name]["value"] for name in variants] if numeric else range(len(variants)), float
    )
    legend_columns = min(4, len(results.datasets))
    margin = 0.6 + 0.2 * len(results.datasets) / legend_columns
    grid = panels(
        figure, len(results.metrics), 2 if len(results.metrics) == 4 else 3, height=2.4, margin=margin
    )
    for axes, metric in zip(grid, results.metrics, strict=True):
        marks: list[Any] = []
        for index, dataset in enumerate(results.datasets):
            means, stds = np.transpose(
                [mean_and_std(results.per_fold(metric, dataset, name)) for name in variants]
            )
            line: dict[str, Any] = {
                "linestyle": "-" if numeric else "",
                "linewidth": 1.2,
                "capsize": 2,
                "markersize": 4,
            }
            marks.append(axes.errorbar(places, means, np.nan_to_num(stds), **line, **look(index)))
        if numeric and places.min() > 0 and places.max() >= 8 * places.min():
            axes.set_xscale("log")
        axes.set_xticks(
            places, [label(varies[name]["variant"].removeprefix(f"{param}=")) for name in variants]
        )
        axes.minorticks_off()
        axes.grid(axis="y")
        axes.set_xlabel(label(param))
        axes.set_ylabel(f"{results.metric(metric).title}\n({direction(results.metric(metric)).lower()})")
    figure.legend(marks, list(map(label, results.datasets)), loc="outside lower center", ncols=legend_columns)
