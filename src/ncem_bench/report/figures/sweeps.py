"""A method's scores against the values of one of its parameters."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from ncem_bench.report.figures.style import Chart, Figure, label, look, panels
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
        varies = [results.own_variants[name] for name in variants]
        ticks = [(each["value"], each["variant"].removeprefix(f"{param}=")) for each in varies]
        curves = {
            f"{results.metric(metric).title}\n({direction(results.metric(metric)).lower()})": {
                dataset: [mean_and_std(results.per_fold(metric, dataset, name)) for name in variants]
                for dataset in results.datasets
            }
            for metric in results.metrics
        }
        yield Chart(stems[f"{method} {param}"], title, caption, partial(_draw, param, ticks, curves))


def _draw(param: str, ticks: list[tuple[Any, str]], curves: dict[str, dict], figure: Figure) -> None:
    numeric = all(type(value) in (int, float) for value, _ in ticks)
    places = np.array([value for value, _ in ticks] if numeric else range(len(ticks)), float)
    order, datasets = np.argsort(places), next(iter(curves.values()))
    margin = 0.6 + 0.05 * max(4, len(datasets))
    grid = panels(figure, len(curves), 2 if len(curves) == 4 else 3, height=2.4, margin=margin)
    for axes, (metric, by_dataset) in zip(grid, curves.items(), strict=True):
        marks: list[Any] = []
        for index, points in enumerate(by_dataset.values()):
            means, stds = np.transpose(points)[:, order]
            line = {"ls": "-" if numeric else "", "lw": 1.2, "capsize": 2, "ms": 4} | look(index)
            marks.append(axes.errorbar(places[order], means, np.nan_to_num(stds), **line))
        if numeric and places.min() > 0 and places.max() >= 8 * places.min():
            axes.set_xscale("log")
        axes.set_xticks(places, [label(text) for _, text in ticks])
        axes.minorticks_off()
        axes.grid(axis="y")
        axes.set_xlabel(label(param))
        axes.set_ylabel(metric)
    figure.legend(marks, list(map(label, datasets)), loc="outside lower center", ncols=4)
