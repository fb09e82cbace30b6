"""Average ranks on a line, with bars joining the methods that Nemenyi's test cannot tell apart."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from functools import partial

from ncem_bench.report.compare import Comparison
from ncem_bench.report.figures.style import BLUE, GREY, INK, WIDTH, Axes, Chart, Figure, label
from ncem_bench.report.markup import counted
from ncem_bench.report.paired import UNTESTED

# Heights are in rows of labels.
_BAR_SPACING = 0.45
_INCHES_PER_ROW = 0.24
_HEADROOM = 2.8
_REMARK_WIDTH = 120


def charts(comparison: Comparison) -> Iterator[Chart]:
    results = comparison.results
    for metric in results.metrics:
        ranking, scores = comparison.ranking(metric), results.scores(metric)
        friedman = comparison.across(metric, "datasets", "friedman").iloc[0]
        if friedman["outcome"] == UNTESTED:
            continue
        names, ranks = list(map(results.title, ranking.index)), list(ranking)
        groups, remark = [(0, len(ranks) - 1)], "Friedman's test finds no difference between the methods."
        if friedman["outcome"] == "differ":
            groups = indistinguishable_groups(ranks, friedman["critical_difference"])
            remark = f"A bar joins methods that Nemenyi's test cannot separate at {100 * results.alpha:g}%."
        remark = textwrap.fill(f"{remark} {scores.omission}", _REMARK_WIDTH)
        yield Chart(
            f"critical_difference_{metric}",
            f"{results.metric(metric).title}: average rank over {counted(len(scores.datasets), 'data set')}",
            "The best method is on the left.",
            partial(_draw, names, ranks, groups, friedman["critical_difference"], remark),
        )


def indistinguishable_groups(ranks: Sequence[float], critical_difference: float) -> list[tuple[int, int]]:
    """Return the first and last position of each longest run of sorted ranks within the difference."""
    groups: list[tuple[int, int]] = []
    for first, rank in enumerate(ranks):
        last = max(index for index, other in enumerate(ranks) if other - rank <= critical_difference)
        if last > first and (not groups or last > groups[-1][1]):
            groups.append((first, last))
    return groups


def _draw(
    names: list[str],
    ranks: list[float],
    groups: list[tuple[int, int]],
    critical_difference: float,
    remark: str,
    figure: Figure,
) -> None:
    methods = len(ranks)
    on_the_left = math.ceil(methods / 2)
    first_row = 1 + _BAR_SPACING * len(groups)
    bottom = first_row + on_the_left - 0.4
    figure.set_size_inches(WIDTH, 0.8 + _INCHES_PER_ROW * (bottom + _HEADROOM))
    axes = figure.add_subplot()
    axes.set_axis_off()
    overhang = 0.03 * (methods - 1)
    axes.set(xlim=(1 - overhang, methods + overhang), ylim=(bottom, -_HEADROOM))
    _draw_scale(axes, methods, critical_difference)

    for position, (name, rank) in enumerate(zip(names, ranks, strict=True)):
        left = position < on_the_left
        row = first_row + (position if left else methods - 1 - position)
        end = 1 - overhang if left else methods + overhang
        axes.plot([rank, rank, end], [0, row, row], color=GREY, linewidth=0.8, clip_on=False)
        axes.annotate(
            f"{label(name)}  {rank:.2f}" if left else f"{rank:.2f}  {label(name)}",
            (end, row),
            xytext=(-4 if left else 4, 0),
            textcoords="offset points",
            ha="right" if left else "left",
            va="center",
            annotation_clip=False,
        )
    axes.plot(ranks, [0] * methods, "o", color=INK, markersize=4)
    for level, (first, last) in enumerate(groups):
        # A dot on each member, since a bar's end may lie a hair from a method that it does not include.
        members = ranks[first : last + 1]
        heights = [0.6 + _BAR_SPACING * level] * len(members)
        axes.plot(members, heights, "o-", color=BLUE, linewidth=2, markersize=4, solid_capstyle="butt")
    figure.supxlabel(remark, color=GREY)


def _draw_scale(axes: Axes, methods: int, critical_difference: float) -> None:
    axes.plot([1, methods], [0, 0], color=INK, linewidth=1)
    ticks = range(1, methods + 1, math.ceil(methods / 16))
    axes.vlines(ticks, -0.25, 0, color=INK, linewidth=1)
    for tick in ticks:
        axes.text(tick, -0.4, str(tick), ha="center", va="bottom")
    axes.plot([1, 1 + critical_difference], [-1.5, -1.5], "|-", color=BLUE, linewidth=1.2)
    axes.text(1, -1.8, f"Critical difference {critical_difference:.2f}", va="bottom", color=BLUE)
