"""Find the table in a CSV file: its delimiter, its header, and the rows that hold data."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from ncem_bench.data import limits
from ncem_bench.data.options import ReadOptions
from ncem_bench.data.readers.csv_numbers import is_number
from ncem_bench.data.readers.truth import MISSING_WORDS, truth_value
from ncem_bench.errors import InputError

# In order of preference: a comma that fits as well as a semicolon is a decimal comma.
_DELIMITERS = "\t;,|"
_SAMPLE_ROWS = 200

_Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Layout:
    """The cells of a CSV file, as a rectangle of stripped text."""

    delimiter: str
    names: list[str]
    lines: list[int]
    rows: list[list[str]]


def find_layout(source: str, text: str, options: ReadOptions) -> Layout:
    """Split a file into named columns, skipping titles, empty rows and empty columns."""
    delimiter = options.delimiter
    if hint := re.match(r'"?sep=(.)"?[,;\t]*(?=\n)', text):  # Excel's own way to name the delimiter.
        delimiter, text = delimiter or hint[1], text[hint.end() :]
    delimiter = delimiter or max(_DELIMITERS, key=lambda candidate: _fit(source, text, candidate))
    rows = []
    empty_rows: list[int] = []
    for row in _rows(source, text, delimiter, empty_rows=empty_rows):
        rows.append(row)
        limits.check_columns(source, len(row[1]))
        if len(rows) == _SAMPLE_ROWS:
            limits.check_dense(source, text.count("\n"), min(len(cells) for _, cells in rows[-10:]))
    if not rows:
        raise InputError(f"{source} is empty.")

    if options.header is False:
        names = [f"column{n + 1}" for n in range(len(rows[0][1]))]
        line, body = 0, _rectangle(source, rows, len(names), "the first row")
    else:
        start = _header_index(source, rows, options.header)
        line, names = rows[start]
        body = _rectangle(source, rows[start + 1 :], _extent(names), f"the header on line {line}")
        names = names[: _extent(names)]
        if options.header is None:
            _check_is_header(f"{source}, line {line}", names, body)
        # Exports that were pasted together repeat the header.
        body = [row for row in body if row[1] != names or all(map(is_number, names))]
    if not body:
        raise InputError(f"{source} has a header but no rows.")
    if options.labels_optional:
        # Predictions are matched to their rows by position, so a row with nothing in it must keep its place.
        body = sorted(body + [(each, [""] * len(names)) for each in empty_rows if line < each < body[-1][0]])
    kept = [p for p, name in enumerate(names) if name or any(cells[p] for _, cells in body)]
    if len(kept) < len(names):
        body = [(line, [cells[p] for p in kept]) for line, cells in body]
    names = [names[p] or f"unnamed{p + 1}" for p in kept]
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise InputError(
            f"{source}: the header has {count} columns called '{name}'. Rename them, or set `header` to the "
            "right line, or to false if no line names the columns."
        )
    return Layout(delimiter, names, [line for line, _ in body], [cells for _, cells in body])


def _rows(
    source: str, text: str, delimiter: str, strict: bool = True, empty_rows: list[int] | None = None
) -> Iterator[_Row]:
    """Yield each row that has any content, with the line on which it starts.

    The lines of rows that have cells but no content, unlike blank lines, are added to `empty_rows`.
    """
    latest = ""
    reader = csv.reader(
        ((latest := each) for each in io.StringIO(text)),
        delimiter=delimiter,
        skipinitialspace=True,
        strict=strict,
    )
    line = 1
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            if any(cells):
                yield line, cells
            elif empty_rows is not None and (len(cells) > 1 or latest.strip()):
                empty_rows.append(line)
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise InputError(
                f"{source}, line {line}: the row cannot be split into cells ({error}). Look for a quote "
                'that is not closed, and write "" for a quote inside a quoted cell.'
            ) from error


def _fit(source: str, text: str, delimiter: str) -> int:
    """Count the early rows that a delimiter splits into the same number of cells."""
    sample = islice(_rows(source, text[: 2**24], delimiter, strict=False), _SAMPLE_ROWS)
    widths = Counter(len(cells) for _, cells in sample if len(cells) > 1)
    return max(widths.values(), default=0)


def _extent(cells: list[str]) -> int:
    """Count the cells up to the last that is filled."""
    extent = len(cells)
    while extent and not cells[extent - 1]:
        extent -= 1
    return extent


def _header_index(source: str, rows: list[_Row], header: int | None) -> int:
    if header is not None:
        lines = [line for line, _ in rows]
        if header not in lines:
            raise InputError(f"{source}: `header` is {header}, but no row starts on that line.")
        return lines.index(header)
    # A title or a note fills few cells. The header fills all, but for the one above a row index.
    filled = [sum(map(bool, cells)) for _, cells in rows[:_SAMPLE_ROWS]]
    usual = max(Counter(filled).items(), key=lambda item: (item[1], item[0]))[0]
    for index, count in enumerate(filled[:-1]):
        following = rows[index + 1][1]
        names_follow = _extent(following) > _extent(rows[index][1]) and not any(
            map(_is_value, filter(None, following))
        )
        if count >= max(usual - 1, min(usual, 2)) and not names_follow:
            return index
    return 0


def _is_value(cell: str) -> bool:
    """Tell a number or a yes/no from a name. Single letters such as y and t are common names."""
    return is_number(cell) or (len(cell) > 1 and truth_value(cell) is not None)


def _check_is_header(place: str, names: list[str], body: list[_Row]) -> None:
    named = [name for name in names if name]
    if named == [str(n) for n in range(len(named))] and len(named) > 2:
        return  # What pandas writes for columns without names.
    over_values = [
        name for p, name in enumerate(names) if any(_is_value(cells[p]) for _, cells in body[:_SAMPLE_ROWS])
    ]
    if any(map(_is_value, over_values)) and all(
        _is_value(name) or name.casefold() in MISSING_WORDS for name in over_values
    ):
        raise InputError(
            f"{place}: this looks like data, not column names. Set `header` to false if the file has no "
            "header, or else to the header's line number."
        )


def _rectangle(source: str, rows: list[_Row], width: int, reference: str) -> list[_Row]:
    usual = Counter(len(cells) for _, cells in rows).most_common(1)[0][0] if rows else width
    for line, cells in rows:
        # One cell too many is harmless only if it is the rule: otherwise a value was split in two, and an
        # empty last cell would hide the shift.
        if len(cells) < width or _extent(cells) > width or len(cells) > max(usual, width):
            cure = (
                "Fill in the row, or delete it if it is a note."
                if len(cells) < width
                else "Name every column, and put quotes round any value that contains the delimiter."
            )
            raise InputError(
                f"{source}, line {line}: {len(cells)} cells, but {reference} has {width}. {cure}"
            )
    return [(line, cells if len(cells) == width else cells[:width]) for line, cells in rows]
