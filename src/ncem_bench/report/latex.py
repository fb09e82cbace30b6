"""A table as LaTeX that compiles, whatever script its names are in."""

import re
import unicodedata
from functools import partial

from ncem_bench.report.markup import Cell, Row, Table, as_cell
from ncem_bench.report.maths import typeset

# These capitals look like Latin ones, so LaTeX has no command for them.
_GREEK_LOOKALIKES = {
    **{"ALPHA": "A", "BETA": "B", "EPSILON": "E", "ZETA": "Z", "ETA": "H", "IOTA": "I", "KAPPA": "K"},
    **{"MU": "M", "NU": "N", "OMICRON": "O", "RHO": "P", "TAU": "T", "CHI": "X"},
}
_GREEK = re.compile(r"GREEK (SMALL|CAPITAL) LETTER ([A-Z]+)")
_ACCENTED = re.compile("[A-Za-z][\u0300-\u0304\u0306-\u0308\u030a-\u030c\u0327]")
_IN_EVERY_FONT = "ßæÆœŒøØłŁ\u0131§°\u00d7\u00b5\u2013—\u2018\u2019“”…·²³"
# pdfLaTeX stops at a character that it lacks, and XeLaTeX drops it in silence. We print its code point.
_FALLBACK = [
    r"% A character that the font lacks shows as its code point. For Chinese, use XeLaTeX with xeCJK.",
    r"\providecommand{\unicodechar}[2]{\ifdefined\xeCJKsetup#2\else\ifdefined\Umathchar",
    r'  \iffontchar\font"#1 #2\else{[U+#1]}\fi\else{[U+#1]}\fi\fi}%',
]
_LONGEST_LINE = 90

_ESCAPES = str.maketrans(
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
        "•": r"$\bullet$",
        "∘": r"$\circ$",
        "≥": r"$\geq$",
        "≤": r"$\leq$",
        "†": r"\dag{}",
        "▲": r"$\uparrow$",
        "▼": r"$\downarrow$",
    }
)


def to_latex(table: Table) -> str:
    """A float that needs the packages booktabs and graphicx, and shrinks if it is wider than the line."""
    write = partial(_latex, table)
    alignment = [
        "r"
        if place >= table.text_columns
        else "p{9cm}"
        if max(map(len, map(str, column))) > _LONGEST_LINE
        else "l"
        for place, column in enumerate(zip(table.header, *table.rows, strict=True))
    ]
    caption = write(" ".join([f"{table.title}.", *table.notes]))
    # The list of tables comes before the definition of \unicodechar, so it needs a caption without it.
    short = f"[{write(table.name)}]" if "unicodechar" in caption else ""
    lines = [
        r"\centering",
        rf"\caption{short}{{{caption}}}",
        rf"\label{{tab:{table.name.replace('_', '-')}}}",
        r"\smallskip",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{''.join(alignment)}}}",
        r"\toprule",
        _row(table, table.header),
    ]
    for block in filter(None, (table.rows, table.footer)):
        lines += [r"\midrule", *((_stacked_row if table.wide else _row)(table, row) for row in block)]
    body = "\n".join(lines)
    packages = "booktabs,graphicx" + ",amsmath,amssymb" * any(span in body for span in table.maths)
    head = [rf"% Needs \usepackage{{{packages}}}", r"\begin{table}", *_FALLBACK * ("unicodechar" in body)]
    return "\n".join([*head, body, r"\bottomrule", r"\end{tabular}}", r"\end{table}"]) + "\n"


def _latex(table: Table, text: str) -> str:
    return typeset(" ".join(text.split()), table.maths, _escaped)


def _escaped(text: str) -> str:
    # Two hyphens in a name would otherwise become a dash.
    text = re.sub(r"-(?=-)", "-{}", unicodedata.normalize("NFC", text).translate(_ESCAPES))
    return re.sub(r"[^ -~]", lambda found: _character(found[0]), text)


def _character(character: str) -> str:
    if character in _IN_EVERY_FONT or _ACCENTED.fullmatch(unicodedata.normalize("NFD", character)):
        return character
    # Maths has no accents on Greek letters, and a final sigma has a command of its own.
    bare = unicodedata.name(unicodedata.normalize("NFD", character)[0], "").replace("FINAL ", "VAR")
    if (greek := _GREEK.fullmatch(bare)) and "\u0386" <= character <= "\u03ce":
        letter = greek[2].replace("LAMDA", "LAMBDA")
        if greek[1] == "SMALL":
            return "$o$" if letter == "OMICRON" else f"$\\{letter.lower()}$"
        return _GREEK_LOOKALIKES.get(letter) or f"$\\{letter.capitalize()}$"
    shown = character if character.isprintable() else ""
    return rf"\protect\unicodechar{{{ord(character):04X}}}{{{shown}}}"


def _row(table: Table, row: Row) -> str:
    cells = [(as_cell(cell).bold, _latex(table, str(cell))) for cell in row]
    return " & ".join(rf"\textbf{{{text}}}" if bold else text for bold, text in cells) + r" \\"


def _stacked_row(table: Table, row: Row) -> str:
    cells = list(map(as_cell, row))
    upper = _row(table, [Cell(cell.text, bold=cell.bold) for cell in cells])
    if not any(cell.detail for cell in cells):
        return upper
    lower = " & ".join(rf"{{\scriptsize {_latex(table, cell.detail)}}}" for cell in cells)
    return f"{upper}[-3pt]\n{lower} \\\\"
