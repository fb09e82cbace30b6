"""A chart as bytes that depend on the results alone, whatever the user's matplotlibrc says."""

import io
import textwrap
from collections.abc import Collection
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from ncem_bench.report.figures.fonts import restore_characters, set_fonts
from ncem_bench.report.figures.style import FAINT, GREY, INK, Chart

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


def render(chart: Chart, caution: str, maths: Collection[str]) -> dict[str, bytes]:
    """Lay the chart out once, and return it in each format.

    The heading is added above the layout. A PDF has no title, since in print a caption takes its place.
    """
    images = {}
    with matplotlib.style.context(["default", _SETTINGS]):
        figure = Figure(layout="constrained")
        chart.draw(figure)
        width, height = figure.get_size_inches()
        lines = textwrap.wrap(caution, int(_CAUTION_CHARACTERS_PER_INCH * width), break_on_hyphens=False)
        figure.text(0.5, 1, "\n".join(lines), ha="center", va="bottom", in_layout=False)
        title = figure.text(
            0.5, 1, chart.title + "\n" * len(lines), ha="center", va="bottom", in_layout=False
        )
        set_fonts(figure, maths)
        figure.get_layout_engine().execute(figure)  # type: ignore[union-attr]
        figure.set_layout_engine(None)
        for extension, metadata in _NO_TIMESTAMP.items():
            title.set_visible(extension != "pdf")
            box = Bbox.from_bounds(0, 0, width, height + 0.16 * (len(lines) + title.get_visible()))
            buffer = io.BytesIO()
            figure.savefig(buffer, format=extension, metadata=metadata, bbox_inches=box)
            images[extension] = buffer.getvalue()
    return images | {"svg": restore_characters(images["svg"])}
