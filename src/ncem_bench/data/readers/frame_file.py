"""Parquet, Excel and pandas. Their cells are read as a CSV's are, so that all give the same data set."""

import json
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ncem_bench.data import limits
from ncem_bench.data.definitions import require_file
from ncem_bench.data.options import FileForm, ReadOptions
from ncem_bench.data.readers.cells import cells_of, table_of
from ncem_bench.data.readers.csv_layout import find_layout
from ncem_bench.data.readers.source import tidy_text
from ncem_bench.data.readers.table import Column, Table
from ncem_bench.errors import InputError, listed, suggest


def _as_cell(value: Any) -> str:
    if isinstance(value, str):
        return tidy_text(value).strip()
    if isinstance(value, list | tuple | set | frozenset | np.ndarray):
        return json.dumps(list(map(_as_cell, value)), ensure_ascii=False)
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else repr(float(value)).removesuffix(".0")
    return "" if value is None else str(value)


def read_frame(
    source: str, frame: Any, options: ReadOptions, kind: str = "frame", first_row: int = 0
) -> Table:
    """A named index counts as columns. Plain numbers are taken as they are, without a trip through text."""
    frame = frame.reset_index() if any(name is not None for name in frame.index.names) else frame
    names = list(map(_as_cell, frame.columns))
    if frame.empty:
        raise InputError(f"{source} has no rows or no columns.")
    if (
        twice := [name for place, name in enumerate(names) if name in names[:place]]
        if len({*names}) < len(names)
        else []
    ):
        raise InputError(f"{source} has several columns called '{twice[0]}'. Rename them.")
    limits.check_columns(source, len(names))
    limits.check_dense(source, *frame.shape)
    as_text = {
        *options.roles,
        options.tag_column,
        *(name for name, kind in options.types.items() if kind == "nominal"),
    }
    worded = [p for p, dtype in enumerate(frame.dtypes) if dtype.kind not in "iuf" or names[p] in as_text]
    plain = sorted(set(range(len(names))) - set(worded))
    lines = list(range(first_row + 1, first_row + len(frame) + 1))
    values, columns, form = np.empty(frame.shape), list(map(Column, names)), FileForm()
    values[:, plain] = frame.iloc[:, plain].to_numpy(float, na_value=np.nan)
    if worded:
        cells = frame.iloc[:, worded].astype(object)
        rows = [list(map(_as_cell, row)) for row in cells.where(cells.notna(), None).to_numpy()]
        named = [names[p] or f"unnamed{p + 1}" for p in worded]
        read = table_of(
            source, kind, named, cells_of(list(zip(lines, rows, strict=True)), len(named)), options
        )
        values[:, worded], form = read.values, read.form
        for position, column in zip(worded, read.columns, strict=True):
            columns[position] = column
    return Table(source, kind, columns, values, [(source, lines)], form=form)


def read_parquet(path: Path, options: ReadOptions, cells_at_once: int | None = None) -> Iterator[Table]:
    """Yield the file whole, or in chunks of about `cells_at_once`."""
    import pyarrow
    from pyarrow import parquet

    require_file(path)
    try:
        with parquet.ParquetFile(path, pre_buffer=False, buffer_size=2**20) as file:
            n_rows, width = file.metadata.num_rows, len(file.schema_arrow)
            if not cells_at_once:
                limits.check_dense(str(path), n_rows, width)
                groups = map(file.metadata.row_group, range(file.num_row_groups))
                limits.check_file_size(str(path), sum(group.total_byte_size for group in groups))
            size, done = max(1, (cells_at_once or 0) // max(width, 1)), 0
            for batch in (
                file.iter_batches(size, use_threads=False) if cells_at_once and n_rows else [file.read()]
            ):
                # As floats, long ids with a gap among them would lose digits.
                yield read_frame(
                    str(path), batch.to_pandas(integer_object_nulls=True), options, "parquet", done
                )
                done += batch.num_rows
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{path} is not a readable Parquet file ({error}). Write it again.") from error


def read_excel(path: Path, options: ReadOptions) -> Table:
    import openpyxl
    from openpyxl.utils.escape import unescape

    require_file(path)
    try:
        with zipfile.ZipFile(path) as archive:
            limits.check_file_size(str(path), sum(entry.file_size for entry in archive.infolist()))
        with path.open("rb") as stream:
            sheet = _chosen_sheet(
                path, openpyxl.load_workbook(stream, read_only=True, data_only=True), options
            )
            rows = [[_as_cell(unescape(v) if isinstance(v, str) else v) for v in row] for row in sheet.values]
    except InputError:
        raise
    except (zipfile.BadZipFile, OSError, KeyError, ValueError, SyntaxError) as error:
        raise InputError(f"{path} is not a readable Excel file ({error}). Save it again as .xlsx.") from error
    width = max(map(len, rows), default=0)
    padded = ((number, row + [""] * (width - len(row))) for number, row in enumerate(rows, start=1))
    layout, every = find_layout(str(path), "", padded, options)
    limits.check_dense(str(path), len(rows), len(layout.names))
    cells = cells_of(list(layout.data_rows(every, options.labels_optional)), len(layout.names))
    return table_of(str(path), "xlsx", layout.names, cells, options)


def _chosen_sheet(path: Path, book: Any, options: ReadOptions) -> Any:
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # Some programs state them wrongly, and rows would be lost.
    filled = {sheet.title: sheet for sheet in book.worksheets if any(any(row) for row in sheet.values)}
    trained = options.trained.get("sheet")
    name = options.sheet or (trained if trained in filled else None)
    if name is not None and name not in filled:
        raise InputError(f"{path} has no filled sheet '{name}'. {suggest(name, filled)}")
    if name is None and len(filled) > 1:
        raise InputError(f"{path} has several sheets: {listed(list(filled))}. Name one as `sheet`.")
    return filled[name] if name else next(iter(filled.values()), book.worksheets[0])
