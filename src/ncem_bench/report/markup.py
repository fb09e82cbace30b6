"""A table of plain text, and its Markdown. Escaping happens as a table is written, and nowhere earlier."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, count

from ncem_bench.report.maths import typeset

MISSING = "n/a"
ARROWS = {"better": "▲", "worse": "▼"}
_LONGEST_STEM = 60
_MOST_COLUMNS_ON_ONE_LINE = 8

_MARKDOWN = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", **{character: f"\\{character}" for character in "\\`*[]|~$"}}
)
_UNDERSCORE_AT_WORD_EDGE = re.compile(r"(?<![^\W_])_|_(?![^\W_])")


@dataclass(frozen=True)
class Cell:
    """`detail` follows `text` and is set more quietly on the page, where `tone` also colours the cell."""

    text: str
    detail: str = ""
    bold: bool = False
    tone: str = ""

    def __str__(self) -> str:
        return f"{self.text} {self.detail}".strip()


Row = Sequence[Cell | str]


@dataclass(frozen=True)
class Table:
    """`name` is the file's stem. The first `text_columns` columns are set flush left.

    The page folds a `supplementary` table away until it is asked for. `aside` follows the title,
    but not in a LaTeX caption, since it may name a table of a document with other numbering.
    """

    name: str
    title: str
    header: Sequence[str]
    rows: Sequence[Row]
    notes: Sequence[str] = ()
    footer: Sequence[Row] = field(default_factory=list)
    text_columns: int = 1
    supplementary: bool = False
    aside: str = ""
    maths: frozenset[str] = frozenset()  # the spans of its text that are LaTeX maths

    @property
    def wide(self) -> bool:
        """Whether each cell's detail goes under its text, to keep the table legible."""
        return len(self.header) > _MOST_COLUMNS_ON_ONE_LINE

    @property
    def heading(self) -> str:
        return f"{self.title} ({self.aside})" if self.aside else self.title


def as_cell(value: Cell | str) -> Cell:
    return value if isinstance(value, Cell) else Cell(value)


def number(value: float, digits: int = 3, sign: str = "") -> str:
    return MISSING if math.isnan(value) else f"{value:{sign}z.{digits}f}"


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else number(p)


def counted(amount: int, noun: str) -> str:
    return f"{amount} {noun}" if amount == 1 else f"{amount} {noun}s"


def marked(text: str, judgement: str, detail: str = "") -> Cell:
    """Return a cell with an arrow and a colour if the verdict or outcome is not a draw."""
    tone = {"win": "better", "loss": "worse"}.get(judgement, judgement)
    if tone not in ARROWS:
        return Cell(text, detail)
    return Cell(f"{ARROWS[tone]} {text}", detail, tone=tone)


def file_stems(prefix: str, names: Iterable[str]) -> dict[str, str]:
    """Give each of these users' names a distinct stem that is safe as a file name and as a LaTeX label."""
    stems: dict[str, str] = {}
    for name in names:
        stem = "_".join([prefix, *re.findall(r"[a-z0-9]+", name.lower())])[:_LONGEST_STEM]
        candidates = chain([stem], (f"{stem}_{serial}" for serial in count(2)))
        stems[name] = next(free for free in candidates if free not in (prefix, *stems.values()))
    return stems


def to_markdown(table: Table) -> str:
    """Columns are padded, so that the source reads as a table in a terminal too."""
    rows = [
        [_markdown_cell(table, cell) for cell in row] for row in (table.header, *table.rows, *table.footer)
    ]
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    flush_left = [index < table.text_columns for index in range(len(widths))]
    columns = list(zip(widths, flush_left, strict=True))
    rows.insert(1, [":".ljust(width, "-") if left else ":".rjust(width, "-") for width, left in columns])
    lines = [f"### {_markdown(table, table.heading)}", ""]
    for row in rows:
        cells = zip(row, columns, strict=True)
        padded = [text.ljust(width) if left else text.rjust(width) for text, (width, left) in cells]
        lines.append(f"| {' | '.join(padded)} |")
    for note in table.notes:
        lines += ["", _markdown(table, note)]
    return "\n".join(lines) + "\n"


def _markdown(table: Table, text: str) -> str:
    return typeset(
        " ".join(text.split()),
        table.maths,
        lambda plain: _UNDERSCORE_AT_WORD_EDGE.sub(r"\\_", plain.translate(_MARKDOWN)),
        lambda formula: formula.replace("|", r"\vert ").replace("<", r"\lt ").replace(">", r"\gt "),
    )


def _markdown_cell(table: Table, value: Cell | str) -> str:
    text = _markdown(table, str(value))
    return f"**{text}**" if as_cell(value).bold else text
