"""CSV and TSV: decide what each column holds. `csv_layout` finds the cells."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ncem_bench.data import limits
from ncem_bench.data.options import ReadOptions
from ncem_bench.data.readers.csv_layout import Layout, find_layout
from ncem_bench.data.readers.csv_numbers import is_number, possible_marks, to_float
from ncem_bench.data.readers.table import Column, Table
from ncem_bench.data.readers.truth import MISSING_WORDS, is_yes_no
from ncem_bench.errors import InputError

# Dates, times and amounts. Read as categories, they would lose their order without a word.
_NOT_A_CATEGORY = re.compile(
    r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}([ T].*)?|\d{1,2}:\d\d(:.*)?|\d{1,2}[- ][A-Za-z]{3,9}[- ]\d{2,4}"
    r"|[-+(]?[$€£¥]\s?-?\d[\d.,\s]*\)?|[-+]?\d[\d.,\s]*[%$€£¥]|[-+]?\d+[.,]\d+\s?[^\d\s]{1,4}"
)


@dataclass(frozen=True)
class _Cells:
    """One column as text."""

    name: str
    cells: Sequence[str]
    present: set[str]  # The distinct cells that are not missing.
    marks: str  # The decimal marks under which all of those are numbers.

    def uses(self, mark: str) -> bool:
        return any(mark in cell for cell in self.present)


def read_csv(source: str, text: str, options: ReadOptions) -> Table:
    """Read a delimited file."""
    return table_of(source, "csv", find_layout(source, text, options), options)


def table_of(
    source: str, kind: str, layout: Layout, options: ReadOptions, marks: set[str] | None = None
) -> Table:
    """A column is numeric if all its cells are numbers or missing.

    For a file that is read in pieces, `marks` carries the decimal marks that earlier pieces were read with.
    """
    limits.check_dense(source, len(layout.rows), len(layout.names))
    texts = [
        _column_cells(name, cells, options)
        for name, cells in zip(layout.names, zip(*layout.rows, strict=True), strict=True)
    ]
    used = [c for c in texts if c.name not in options.ignore and (marks is None or c.name in options.types)]
    certain = {c.marks for c in used if len(c.marks) == 1} or set(marks or ())
    values = np.empty((len(layout.rows), len(texts)))
    table = Table(source, kind, [], values, [(source, layout.lines)])
    for position, column in enumerate(texts):
        if mark := _decimal_mark(column, certain, layout.delimiter):
            lookup = {cell: to_float(cell, mark) for cell in column.present}
            table.columns.append(Column(column.name))
            if marks is not None and column.name in options.types and column.uses(mark):
                marks.add(mark)
        else:
            categories = tuple(sorted(column.present))
            lookup = {category: code for code, category in enumerate(categories)}
            fault = None
            if found := _fault(column, options):
                place = table.place(column.cells.index(found[0]))
                fault = f"{place}: '{found[0][:40]}' in column '{column.name}' {found[1]}"
            table.columns.append(Column(column.name, categories, fault))
        values[:, position] = [lookup.get(cell, np.nan) for cell in column.cells]
    if marks and len(marks) > 1:
        raise InputError(
            f"{table.place(0)} on: numbers have both decimal points and commas. Use one, or set `decimal`."
        )
    return table


def _column_cells(name: str, cells: Sequence[str], options: ReadOptions) -> _Cells:
    if name in options.roles:
        return _Cells(name, cells, set(cells) - {""}, "")
    is_tags = name == options.tag_column
    is_nominal = options.types.get(name) == "nominal"
    missing: set[str] | frozenset[str] = {"", "?"} if is_nominal else MISSING_WORDS
    if options.missing is not None:
        missing = {"", *(word.casefold() for word in options.missing)}
    if is_tags:
        missing = missing - {""}  # An empty list of labels is known to be empty.
    present = {cell for cell in set(cells) if cell.casefold() not in missing}
    marks = "" if is_tags or is_nominal else possible_marks(present, options.decimal or ".,")
    return _Cells(name, cells, present, marks)


def _decimal_mark(column: _Cells, certain: set[str], delimiter: str) -> str | None:
    """Return the mark to read a column with, or None if it is not plainly numeric.

    `certain` holds the marks that the file's other columns prove. They may show that 1,234 is a decimal,
    but are never taken to show that it is a thousand.
    """
    if len(column.marks) < 2:
        clash = column.marks == "," == delimiter and "." in certain
        return None if clash else column.marks or None
    used = {mark for mark in ".," if column.uses(mark)}
    if not used:
        return "."
    if len(used) == 1 and used == certain:
        return used.pop()
    return "." if used == {"."} and not certain and delimiter != ";" else None


def _fault(column: _Cells, options: ReadOptions) -> tuple[str, str] | None:
    """Return the cell that stops a text column from being read as categories, and why."""
    declared = options.types.get(column.name)
    if (
        declared == "nominal"
        or column.name in (options.tag_column, *options.roles)
        or is_yes_no(column.present)
    ):
        return None
    cells = [cell for cell in dict.fromkeys(column.cells) if cell in column.present]
    if len(column.marks) == 2:
        return next(cell for cell in cells if "." in cell or "," in cell), (
            'may have a decimal mark or a thousands separator. Set `decimal` to "." or ",".'
        )
    marks = options.decimal or ".,"
    words = [cell for cell in cells if not is_number(cell, marks)]
    if not words:
        return next(cell for cell in cells if not is_number(cell, ".")), (
            "has a decimal comma, while other numbers have a decimal point. Use one mark throughout."
        )
    otherwise = "call the column `nominal` under `types`, or list it under `text` or `ignore`."
    if options.decimal and is_number(words[0]):
        return words[0], f'is not a number if `decimal` is "{options.decimal}". Correct one or the other.'
    if _NOT_A_CATEGORY.fullmatch(words[0]):
        return words[0], f"looks like a date or an amount with a unit. Write a plain number, {otherwise}"
    if len(words) < len(cells) or declared == "numeric":
        return words[
            0
        ], f"is not a number, in a column of numbers. Correct it, add it to `missing`, {otherwise}"
    return None
