"""A table of plain text, and its Markdown and LaTeX. Escaping happens here and nowhere earlier."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, count

MISSING = "n/a"
ARROWS = {"better": "▲", "worse": "▼"}
_LONGEST_STEM = 60
_MOST_COLUMNS_ON_ONE_LINE = 8

_LATEX = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        # A row that starts with one of these would be read as an argument of the line break before it.
        **{character: f"{{{character}}}" for character in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "±": r"$\pm$",
        "→": r"$\rightarrow$",
        "†": r"\dag{}",
        "▲": r"$\uparrow$",
        "▼": r"$\downarrow$",
    }
)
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
    rows = [[_markdown_cell(cell) for cell in row] for row in (table.header, *table.rows, *table.footer)]
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    flush_left = [index < table.text_columns for index in range(len(widths))]
    columns = list(zip(widths, flush_left, strict=True))
    rows.insert(1, [":".ljust(width, "-") if left else ":".rjust(width, "-") for width, left in columns])
    lines = [f"### {_markdown(table.heading)}", ""]
    for row in rows:
        cells = zip(row, columns, strict=True)
        padded = [text.ljust(width) if left else text.rjust(width) for text, (width, left) in cells]
        lines.append(f"| {' | '.join(padded)} |")
    for note in table.notes:
        lines += ["", _markdown(note)]
    return "\n".join(lines) + "\n"


def to_latex(table: Table) -> str:
    """A float that needs the packages booktabs and graphicx, and shrinks if it is wider than the line."""
    alignment = "l" * table.text_columns + "r" * (len(table.header) - table.text_columns)
    caption = " ".join([f"{table.title}.", *table.notes])
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}",
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_latex(caption)}}}",
        rf"\label{{tab:{table.name.replace('_', '-')}}}",
        r"\smallskip",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        _latex_row(table.header),
    ]
    for block in filter(None, (table.rows, table.footer)):
        lines += [r"\midrule", *map(_stacked_latex_row if table.wide else _latex_row, block)]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}}", r"\end{table}"]) + "\n"


def _markdown(text: str) -> str:
    return _UNDERSCORE_AT_WORD_EDGE.sub(r"\\_", " ".join(text.split()).translate(_MARKDOWN))


def _markdown_cell(value: Cell | str) -> str:
    text = _markdown(str(value))
    return f"**{text}**" if as_cell(value).bold else text


def _latex(text: str) -> str:
    # Two hyphens in a name would otherwise become a dash.
    return re.sub(r"-(?=-)", "-{}", " ".join(text.split()).translate(_LATEX))


def _latex_row(row: Row) -> str:
    cells = [rf"\textbf{{{_latex(str(cell))}}}" if as_cell(cell).bold else _latex(str(cell)) for cell in row]
    return " & ".join(cells) + r" \\"


def _stacked_latex_row(row: Row) -> str:
    cells = list(map(as_cell, row))
    upper = _latex_row([Cell(cell.text, bold=cell.bold) for cell in cells])
    if not any(cell.detail for cell in cells):
        return upper
    lower = " & ".join(rf"{{\scriptsize {_latex(cell.detail)}}}" for cell in cells)
    return f"{upper}[-3pt]\n{lower} \\\\"
