"""Find the table in a CSV file: its delimiter, its header, and the rows that hold data."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from ncem_bench.data import limits
from ncem_bench.data.options import ReadOptions
from ncem_bench.data.readers.csv_numbers import is_number
from ncem_bench.data.readers.truth import MISSING_WORDS, truth_value
from ncem_bench.errors import InputError

# In order of preference: a comma that fits as well as a semicolon is a decimal comma.
_DELIMITERS = "\t;,|"
_SAMPLE_ROWS = 200

Row = tuple[int, list[str]]


class NoHeaderError(InputError):
    """The first row holds values."""


@dataclass(frozen=True)
class Layout:
    """The cells of a CSV file, as a rectangle of stripped text."""

    delimiter: str
    names: list[str]
    lines: list[int]
    rows: list[list[str]]


def find_layout(source: str, text: str, options: ReadOptions) -> Layout:
    """Split a file into named columns, skipping titles, empty rows and empty columns."""
    delimiter, rows = split_rows(source, io.StringIO(text), options)
    start = list(islice(rows, _SAMPLE_ROWS))
    if len(start) == _SAMPLE_ROWS:
        limits.check_dense(source, text.count("\n"), min(len(cells) for _, cells in start[-10:]))
    (layout,) = arrange(source, chain(start, rows), options, delimiter)
    return layout


def split_rows(source: str, lines: Iterator[str], options: ReadOptions) -> tuple[str, Iterator[Row]]:
    """Return the delimiter, and each row that is not a blank line with the line on which it starts."""
    sample, size = [], 0
    while size < 2**20 and (line := next(lines, "")):
        sample.append(line)
        size += len(line) if len(sample) > _SAMPLE_ROWS else len(line) // 16
    delimiter = options.delimiter
    if sample and (hint := re.fullmatch(r'"?sep=(.)"?[,;\t]*\n', sample[0])):  # Excel's own way to name it.
        delimiter, sample[0] = delimiter or hint[1], "\n"
    delimiter = delimiter or max(_DELIMITERS, key=lambda candidate: _fit(source, sample, candidate))
    return delimiter, _rows(source, chain(sample, lines), delimiter)


def arrange(
    source: str,
    rows: Iterator[Row],
    options: ReadOptions,
    delimiter: str = "",
    cells_at_once: int | None = None,
) -> Iterator[Layout]:
    """Find the header, and yield the rows under it: all at once, or in pieces of about `cells_at_once`."""
    start: list[Row] = []
    filled: list[Row] = []
    while len(filled) < 2 * _SAMPLE_ROWS + (options.header if type(options.header) is int else 0) and (
        row := next(rows, None)
    ):
        start.append(row)
        filled += [row] * any(row[1])
    if not filled:
        raise InputError(f"{source} is empty.")
    line, names, reference = _header(source, filled, options)
    limits.check_columns(source, len(names))
    below = _data_rows(
        (row for row in chain(start, rows) if row[0] > line), names, bool(line), options.labels_optional
    )
    size, any_rows = cells_at_once and max(1, cells_at_once // len(names)), False
    while piece := list(islice(below, size)):
        any_rows = True
        yield _without_empty_columns(
            source, delimiter, names, _rectangle(source, piece, len(names), reference)
        )
    if not any_rows:
        raise InputError(f"{source} has a header but no rows.")


def _header(source: str, rows: list[Row], options: ReadOptions) -> tuple[int, list[str], str]:
    """Its line, or 0 if the file has none; the names; and what a message should call it."""
    header, width = options.header, len(rows[0][1])
    # A model that was trained on files without a header may be given more of them, or a file that has one.
    if (
        header is None
        and options.headerless
        and not any({*cells} & {*options.headerless[0]} for _, cells in rows[:9])
    ):
        header = next((names for names in options.headerless if len(names) == width), options.headerless[0])
    if header is False:
        return 0, [f"column{n + 1}" for n in range(width)], "the first row"
    if header is not None and not isinstance(header, int):
        return 0, list(header), "`header`"
    start = _header_index(source, rows, header)
    line, names = rows[start]
    names, reference = names[: _extent(names)], f"the header on line {line}"
    if header is None:
        _check_is_header(
            f"{source}, line {line}", names, _rectangle(source, rows[start + 1 :], len(names), reference)
        )
    return line, names, reference


def _data_rows(rows: Iterator[Row], names: list[str], has_header: bool, keep_empty: bool) -> Iterator[Row]:
    """Predictions are matched to rows by position, so for them an empty row above the last one keeps its place."""
    waiting: list[int] = []
    # Exports that were pasted together repeat the header.
    repeated = names if has_header and not all(map(is_number, names)) else None
    for line, cells in rows:
        if not any(cells):
            waiting += [line] * keep_empty
        elif cells[: len(names)] != repeated:
            yield from ((empty, [""] * len(names)) for empty in waiting)
            waiting.clear()
            yield line, cells


def _without_empty_columns(source: str, delimiter: str, names: list[str], body: list[Row]) -> Layout:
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


def _rows(source: str, lines: Iterable[str], delimiter: str, strict: bool = True) -> Iterator[Row]:
    # A whole document may be one cell.
    csv.field_size_limit(limits.MAX_FILE_BYTES - 1)
    latest = ""
    reader = csv.reader(
        ((latest := each) for each in lines), delimiter=delimiter, skipinitialspace=True, strict=strict
    )
    line = 1
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            if len(cells) > 1 or latest.strip():
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise InputError(
                f"{source}, line {line}: the row cannot be split into cells ({error}). Look for a quote "
                'that is not closed, and write "" for a quote inside a quoted cell.'
            ) from error


def _fit(source: str, lines: list[str], delimiter: str) -> float:
    """The share of early rows that a delimiter splits alike. A wrong one makes more rows of text with line breaks."""
    sample = list(
        islice((row for row in _rows(source, lines, delimiter, strict=False) if any(row[1])), _SAMPLE_ROWS)
    )
    widths = Counter(len(cells) for _, cells in sample if len(cells) > 1)
    return max(widths.values(), default=0) / (len(sample) + 1)


def _extent(cells: list[str]) -> int:
    """Count the cells up to the last that is filled."""
    extent = len(cells)
    while extent and not cells[extent - 1]:
        extent -= 1
    return extent


def _header_index(source: str, rows: list[Row], header: int | None) -> int:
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


def _check_is_header(place: str, names: list[str], body: list[Row]) -> None:
    named = [name for name in names if name]
    if named == [str(n) for n in range(len(named))] and len(named) > 2:
        return  # What pandas writes for columns without names.
    over_values = [
        name for p, name in enumerate(names) if any(_is_value(cells[p]) for _, cells in body[:_SAMPLE_ROWS])
    ]
    if any(map(_is_value, over_values)) and all(
        _is_value(name) or name.casefold() in MISSING_WORDS for name in over_values
    ):
        raise NoHeaderError(
            f"{place}: this looks like data, not column names. Set `header` to false if the file has no "
            "header, or else to the header's line number."
        )


def _rectangle(source: str, rows: list[Row], width: int, reference: str) -> list[Row]:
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
