"""What the figures share. Their modules import matplotlib only to draw, since that takes half a second."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    import matplotlib.figure

Figure: TypeAlias = "matplotlib.figure.Figure"
Axes: TypeAlias = "matplotlib.axes.Axes"

INK, GREY, FAINT = "#1c2430", "#66707e", "#e4e7ec"
BLUE, ORANGE = "#0072B2", "#D55E00"
WIDTH = 9.0

# Okabe and Ito's palette without its yellow. Seven colours and twelve shapes repeat only after 84 methods.
_COLOURS = (BLUE, ORANGE, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "osD^vPX<>ph*"
_LONGEST_LABEL = 32


@dataclass(frozen=True)
class Chart:
    """A figure that is drawn only when it is rendered. `name` is its file's stem.

    The arguments bound in `draw` are all that it shows, as plain data, so they tell whether it has changed.
    """

    name: str
    title: str
    caption: str
    draw: partial[None]


def panels(figure: Figure, count: int, columns: int, height: float, margin: float = 0.8) -> list[Axes]:
    """Size the figure and add `count` panels, each `height` inches tall, in rows of at most `columns`."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure.set_size_inches(WIDTH if columns > 1 else 0.75 * WIDTH, rows * height + margin)
    grid = figure.add_gridspec(rows, columns, wspace=0.06, hspace=0.05)
    return [figure.add_subplot(grid[divmod(index, columns)]) for index in range(count)]


def name_rows(axes: Axes, names: Sequence[str], *, labelled: bool = True) -> None:
    """Give each name a row, the first at the top."""
    axes.set_ylim(len(names) - 0.5, -0.5)
    shown = list(map(label, names)) if labelled else []
    axes.set_yticks(range(len(shown)), shown)
    axes.tick_params(axis="y", length=0)


def label(name: str) -> str:
    """Shorten a long name in the middle, since names in a series differ at their ends."""
    name, half = " ".join(name.split()), _LONGEST_LABEL // 2
    return (
        name if len(name) <= _LONGEST_LABEL or name.count("$") > 1 else f"{name[: half - 1]}…{name[-half:]}"
    )


def look(index: int) -> dict[str, Any]:
    """Return a colour and a shape for the method at this position, so that colour is never the only cue."""
    return {"color": _COLOURS[index % len(_COLOURS)], "marker": _MARKERS[index % len(_MARKERS)]}
