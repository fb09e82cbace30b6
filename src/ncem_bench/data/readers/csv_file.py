"""CSV and TSV. `csv_layout` finds the table, `bulk` parses its regular rows, and `cells` says what its words mean."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np

from ncem_bench.data import limits
from ncem_bench.data.options import ReadOptions
from ncem_bench.data.readers import bulk
from ncem_bench.data.readers.cells import (
    Cells,
    cells_of,
    certain_marks,
    missing_words,
    number_words,
    table_of,
    words_of,
)
from ncem_bench.data.readers.csv_layout import Layout, Row, find_layout, rows_of, split_rows
from ncem_bench.data.readers.csv_numbers import is_number, to_float
from ncem_bench.data.readers.table import Table

# Stands in for the decimal mark while none is known, so that only whole numbers are parsed.
_NO_MARK = "\x01"
_MOST_TRIES = 6


def read_csv(source: str, text: bulk.Text, options: ReadOptions) -> Table:
    """Columns whose first cells are plain numbers are parsed as such. One that proves otherwise is read again."""
    layout, _ = _layout(source, text, options)
    rows = [cells for _, cells in layout.data_rows(layout.sample)]
    sample = [words_of(*each, options) for each in zip(layout.names, zip(*rows, strict=True), strict=True)]
    certain = certain_marks(sample, options)
    mark = options.decimal or min(certain, default=_NO_MARK if layout.delimiter == ";" else ".")
    # A column with no name may be empty throughout, and only its words can show that.
    numeric = [p for p, column in enumerate(sample) if column.marks and (column.name or column.present)]
    plain = _Plain(numeric, mark, set(missing_words(options)))
    plain = plain.without(plain.misfits(rows))
    for tries in range(_MOST_TRIES):
        found = _read_cells(layout, text, plain if tries < _MOST_TRIES - 1 else plain.without(numeric))
        if isinstance(found, list):
            plain = plain.without(found)
            continue
        others = (words_of(layout.names[p], list(words), options) for p, words in found.words.items())
        if len(found.words) == len(sample) or certain_marks(others, options) | certain <= {mark}:
            break
        plain = plain.without(numeric)
    assert isinstance(found, Cells)
    return table_of(source, "csv", layout.names, found, options, layout.delimiter, certain & {mark})


def read_csv_in_pieces(source: str, text: bulk.Text, options: ReadOptions, cells: int) -> Iterator[Table]:
    (layout, rows), marks = _layout(source, text, options), set[str]()
    rows, width = layout.data_rows(rows, keep_empty=True), len(layout.names)
    while piece := list(islice(rows, max(1, cells // width))):
        yield table_of(source, "csv", layout.names, cells_of(piece, width), options, layout.delimiter, marks)


def _layout(source: str, text: bulk.Text, options: ReadOptions) -> tuple[Layout, Iterator[Row]]:
    delimiter, rows = split_rows(source, bulk.lines_of(text()), options)
    return find_layout(source, rows, options, delimiter)


@dataclass(frozen=True)
class _Plain:
    """The columns that hold nothing but missing values and numbers without thousands separators."""

    positions: list[int]
    mark: str
    missing: set[str]

    def misfits(self, rows: list[list[str]]) -> list[int]:
        number = re.compile(
            rf"[-+]?(\d+[{self.mark}]?\d*|[{self.mark}]\d+)([eE][-+]?\d+)?", re.ASCII
        ).fullmatch
        return [
            p
            for p in self.positions
            if not all(number(cell) or cell.casefold() in self.missing for cell in {row[p] for row in rows})
        ]

    def without(self, positions: list[int]) -> "_Plain":
        return replace(self, positions=sorted(set(self.positions) - set(positions)))

    def number(self, cell: str) -> float:
        return np.nan if cell.casefold() in self.missing else float(cell.replace(self.mark, "."))


def _read_cells(layout: Layout, text: bulk.Text, plain: _Plain) -> Cells | list[int]:
    """Return the cells, or else the columns that were found not to be plain."""
    width = len(layout.names)
    words: dict[int, dict[str, int]] = {p: {} for p in sorted(set(range(width)) - set(plain.positions))}
    lines, blocks, count = [], [], 0
    for piece in _pieces(layout, text, plain, words):
        if isinstance(piece, list):
            if misfits := plain.misfits([cells for _, cells in piece]):
                return misfits
            values = np.empty((len(piece), width))
            for p, column in enumerate(zip(*(cells for _, cells in piece), strict=True)):
                values[:, p] = (
                    number_words(column, words[p]) if p in words else list(map(plain.number, column))
                )
            piece = np.array([line for line, _ in piece]), values
        lines.append(piece[0])
        blocks.append(piece[1])
        limits.check_dense(layout.source, count := count + len(piece[0]), width)
    return Cells(np.concatenate(lines), bulk.stack(blocks), words)


def _pieces(
    layout: Layout, text: bulk.Text, plain: _Plain, words: dict[int, dict[str, int]]
) -> Iterator[list[Row] | tuple[np.ndarray, np.ndarray]]:
    """Yield each block's lines and values, or its rows as text if it is irregular."""
    blocks = bulk.blocks_from(layout.sample[0][0], text, layout.width, '"')
    for line, block in blocks:
        regular = bulk.has_regular_quotes(block, layout.delimiter)
        if regular and (parsed := _parse(layout, block, plain, words)):
            yield parsed[0] + line, parsed[1]
            continue
        # After a stray quote, a block may end in the middle of a cell.
        rest = [block] if regular else chain([block], (later for _, later in blocks))
        rows = layout.data_rows(rows_of(layout.source, bulk.lines_of(rest), layout.delimiter, line))
        while piece := list(islice(rows, 1 + 2**18 // layout.width)):
            yield piece


def _parse(
    layout: Layout, block: str, plain: _Plain, words: dict[int, dict[str, int]]
) -> tuple[np.ndarray, np.ndarray] | None:
    size, width = len(layout.names), layout.width
    spellings = {case(word) for word in plain.missing for case in (str, str.upper, str.title)}
    spellings |= {"NaN"} if "nan" in plain.missing else set()
    # Spreadsheets leave rows of delimiters below the data.
    if end := block.find("\n", len(block.rstrip(f"\n{layout.delimiter}"))) + 1:
        block = block[:end]
    parsed = bulk.parse_block(block, width, plain.positions, spellings, layout.delimiter, plain.mark, '"')
    if parsed is None or any(any(parsed.words([p])[0]) for p in range(size, width)):
        return None
    # With a space beside it, a number that stands for a missing value would be taken at face value.
    stand_ins = [
        to_float(word, "," if plain.mark == "," else ".") for word in plain.missing if is_number(word)
    ]
    if stand_ins and np.isin(parsed.values[:, plain.positions], stand_ins).any():
        return None
    found = {}
    for position in words:
        cells, places = parsed.words([position])
        found[position] = [cell.strip() for cell in cells], places[:, 0]
    # A row that may be empty, or the header once more, is for `Layout.data_rows` to judge.
    blank = np.flatnonzero(np.isnan(parsed.values[:, plain.positions[:1]]).all(1))
    blank = blank[np.isnan(parsed.values[blank][:, plain.positions]).all(1)]
    for cells, places in found.values():
        blank = blank[np.array([not cells[place] for place in places[blank]], bool)]
    if len(blank) or (found and all(layout.names[p] in found[p][0] for p in found)):
        return None
    for position, (cells, places) in found.items():
        parsed.values[:, position] = np.take(number_words(cells, words[position]), places)
    return parsed.lines, parsed.values[:, :size]
