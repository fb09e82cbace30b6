"""What the figures share: colours, sizes, and rendering to bytes that depend on the results alone."""

import io
import math
import textwrap
import warnings
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ncem_bench.report.figures.fonts import set_fonts

INK, GREY, FAINT = "#1c2430", "#66707e", "#e4e7ec"
BLUE, ORANGE = "#0072B2", "#D55E00"
WIDTH = 9.0

# Okabe and Ito's palette without its yellow. Seven colours and twelve shapes repeat only after 84 methods.
_COLOURS = (BLUE, ORANGE, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "osD^vPX<>ph*"
_LONGEST_LABEL = 32
_CAUTION_CHARACTERS_PER_INCH = 13
_NO_TIMESTAMP: dict[str, dict[str, Any]] = {
    "png": {"Software": None},
    "pdf": {"CreationDate": None, "Creator": None, "Producer": None},
    "svg": {"Date": None, "Creator": None},
}
_SETTINGS: dict[Any, Any] = {
    # Users' names may hold dollar signs.
    "text.parse_math": False,
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "figure.titlesize": 11,
    "figure.labelsize": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": FAINT,
    "legend.frameon": False,
    "savefig.dpi": 130,
    # Publishers refuse the default Type 3 fonts.
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "ncem-bench",
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], INK),
}


@dataclass(frozen=True)
class Chart:
    """A figure that is drawn only when it is rendered. `name` is its file's stem."""

    name: str
    title: str
    caption: str
    draw: Callable[[Figure], None]


def render(
    chart: Chart, formats: Sequence[str], caution: str, maths: Collection[str] = ()
) -> dict[str, bytes]:
    """Return the chart in each format, whatever the user's matplotlibrc says.

    A PDF is for print, where a caption takes the place of its title. A caution is never left off.
    """
    images = {}
    for extension in formats:
        with matplotlib.style.context(["default", _SETTINGS]), warnings.catch_warnings():
            if extension == "svg":
                warnings.filterwarnings("ignore", "Glyph .* missing from font")
            figure = Figure(layout="constrained")
            chart.draw(figure)
            width = int(_CAUTION_CHARACTERS_PER_INCH * figure.get_figwidth())
            heading = [chart.title] * (extension != "pdf") + textwrap.wrap(
                caution, width, break_on_hyphens=False
            )
            if heading:
                figure.suptitle("\n".join(heading), size=9 if caution else 11)
            set_fonts(figure, maths, for_browser=extension == "svg")
            buffer = io.BytesIO()
            figure.savefig(buffer, format=extension, metadata=_NO_TIMESTAMP[extension])
            images[extension] = buffer.getvalue()
    return images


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
