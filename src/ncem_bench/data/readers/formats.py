"""Recognise each file's format, and read a list of files as one table."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ncem_bench.data.definitions import without_compression
from ncem_bench.data.options import TABULAR, ReadOptions, name_list
from ncem_bench.data.readers.arff_file import read_arff
from ncem_bench.data.readers.bulk import Text
from ncem_bench.data.readers.csv_file import read_csv, read_csv_in_chunks
from ncem_bench.data.readers.csv_numbers import numbers_among
from ncem_bench.data.readers.frame_file import read_excel, read_frame, read_parquet
from ncem_bench.data.readers.labels import Labels, tag_column
from ncem_bench.data.readers.libsvm_file import looks_like_libsvm, read_libsvm
from ncem_bench.data.readers.mat_file import read_mat
from ncem_bench.data.readers.rda_file import read_rda
from ncem_bench.data.readers.source import (
    CHUNK_BYTES,
    check_size,
    encoding_of,
    read_bytes,
    stream_bytes,
    stream_text,
)
from ncem_bench.data.readers.table import Column, Table, join, recode, with_columns
from ncem_bench.data.readers.truth import is_yes_no, truth_value
from ncem_bench.errors import InputError

_BY_SUFFIX = {
    ".arff": "arff",
    ".csv": "csv",
    ".tsv": "csv",
    ".svm": "libsvm",
    ".libsvm": "libsvm",
    ".svmlight": "libsvm",
    ".mat": "mat",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
    ".rda": "rda",
    ".rdata": "rda",
}
_FORMATS_OF = {
    **{
        "delimiter": ("csv",),
        "header": ("csv", "xlsx"),
        "sheet": ("xlsx",),
        "decimal": TABULAR,
        "missing": TABULAR,
    },
    **dict.fromkeys(("features", "transposed"), ("mat",)),
}
_CELLS_AT_ONCE, _MOST_ROWS_AT_ONCE = 200_000, 4000


def read_table(paths: list[Path], labels: Labels, options: ReadOptions) -> Table:
    """Read files and stack their rows."""
    options = replace(options, tag_column=tag_column(labels))
    tables: list[Table] = []
    libsvm_texts: dict[str, Text] = {}
    for path in paths:
        source, kind = str(path), _format_of(path, options)
        if tables and not options.labels_optional:
            # A test file is read as the training file was, where its own cells leave doubt.
            options = replace(options, trained=tables[0].form)
        if kind in ("rda", "parquet", "xlsx"):
            _check_options_apply(source, kind, options)
            tables += (
                read_parquet(path, options)
                if kind == "parquet"
                else [read_rda(path) if kind == "rda" else read_excel(path, options)]
            )
            continue
        if kind == "mat" or (
            not options.format and re.match(rb"MATLAB \d\.\d MAT-file", next(stream_bytes(path)))
        ):
            _check_options_apply(source, "mat", options)
            tables.append(read_mat(source, read_bytes(path), _label_matrices(labels), options))
            continue
        check_size(path)
        text = partial(
            stream_text, path, options.encoding or encoding_of(path, trained=options.trained.get("encoding"))
        )
        kind = kind or _sniff(source, next(text(), ""))
        _check_options_apply(source, kind, options)
        if kind == "libsvm":
            libsvm_texts[source] = text
        elif kind == "csv" and options.labels_optional:
            tables += read_csv_in_chunks(source, text, options, 2**62)
        else:
            tables.append((read_arff if kind == "arff" else read_csv)(source, text, options))
    if libsvm_texts:
        if tables:
            raise InputError(f"{next(iter(libsvm_texts))} is LIBSVM, and can be joined only to LIBSVM files.")
        tables = [read_libsvm(libsvm_texts)]
    sizes = (
        [len(lines) for _, lines in tables[0].origins]
        if libsvm_texts
        else [t.values.shape[0] for t in tables]
    )
    return replace(join([with_types(table, options) for table in tables]), file_rows=sizes)


def frame_table(frame: Any, labels: Labels, options: ReadOptions) -> Table:
    options = replace(options, tag_column=tag_column(labels))
    _check_options_apply("The DataFrame", "frame", options)
    return with_types(read_frame("The DataFrame", frame, options), options)


def read_in_chunks(path: Path, labels: Labels, options: ReadOptions) -> Iterator[Table]:
    """CSV and Parquet come a few thousand rows at a time. The other formats are read whole."""
    source, kind = str(path), _format_of(path, options)
    if kind not in ("csv", "parquet"):
        yield read_table([path], labels, options)
        return
    options = replace(options, tag_column=tag_column(labels))
    _check_options_apply(source, kind, options)
    # A cell of text can stand for hundreds of features.
    cells = min(_CELLS_AT_ONCE, _MOST_ROWS_AT_ONCE * (len(options.types) + len(options.roles)))
    if kind == "parquet":
        tables = read_parquet(path, options, cells)
    else:
        encoding = options.encoding or encoding_of(path, 4 * CHUNK_BYTES, options.trained.get("encoding"))
        text = partial(stream_text, path, encoding)
        tables = read_csv_in_chunks(source, text, options, cells)
    yield from (with_types(table, options) for table in tables)


def _format_of(path: Path, options: ReadOptions) -> str | None:
    return options.format or _BY_SUFFIX.get(without_compression(path).suffix.lower())


def _sniff(source: str, text: str) -> str:
    if re.search(r"^[ \t]*@(relation|attribute)\s", text[: 2**20], re.IGNORECASE | re.MULTILINE):
        return "arff"
    if re.match(r"\s*<(\?xml|labels)", text):
        raise InputError(f"{source} is XML. Give the data file as `path`, and a Mulan XML file as `labels`.")
    return "libsvm" if looks_like_libsvm(text) else "csv"


def _label_matrices(labels: Labels) -> list[str] | None:
    return name_list(labels["matrix"]) if isinstance(labels, Mapping) and "matrix" in labels else None


def _check_options_apply(source: str, kind: str, options: ReadOptions) -> None:
    """Refuse a key that would do nothing: whoever set `missing` for an ARFF file expects it to work."""
    for key, owners in _FORMATS_OF.items():
        if kind not in owners and getattr(options, key) is not None:
            raise InputError(f"{source} is read as {kind}, but `{key}` is only for {owners[0]}. Remove it.")


def with_types(table: Table, options: ReadOptions) -> Table:
    """Give columns the type that the user asked for, where the file declares another, and apply `missing`."""
    table = _without_missing_codes(table, options)
    types = {**options.types, **dict.fromkeys(options.roles, "nominal")}
    columns, replacements = list(table.columns), {}
    for position, column in enumerate(table.columns):
        wanted = types.get(column.name)
        if wanted == "nominal" and column.categories is None:
            cells = table.dense([position])[:, 0]
            levels = np.unique(cells[~np.isnan(cells)])
            columns[position] = Column(
                column.name, tuple(repr(v).removesuffix(".0") for v in levels.tolist())
            )
            replacements[position] = np.where(np.isnan(cells), np.nan, np.searchsorted(levels, cells))
        elif wanted == "numeric" and column.categories is not None and not column.fault:
            columns[position] = Column(column.name)
            replacements[position] = _as_numbers(table, position)
    return replace(table, columns=columns, values=with_columns(table.values, replacements))


def _without_missing_codes(table: Table, options: ReadOptions) -> Table:
    """Codes that are numbers match as numbers, in every format, and also as a float32 column rounds them."""
    codes = numbers_among(options.missing_codes or ())
    if not codes:
        return table
    with np.errstate(over="ignore"):
        wanted = [*codes, *np.array(list(codes), np.float32).tolist()]
    numeric = np.array([column.categories is None for column in table.columns])
    values = table.values.copy()
    cells, is_numeric = (
        (values, numeric) if isinstance(values, np.ndarray) else (values.data, numeric[values.indices])
    )
    cells[np.isin(cells, wanted) & is_numeric] = np.nan
    return replace(table, values=values)


def _as_numbers(table: Table, position: int) -> np.ndarray:
    column, codes = table.columns[position], table.dense([position])[:, 0]
    categories = column.categories or ()
    yes_no = is_yes_no(categories)
    numbers = np.full(len(categories), np.nan)
    for code, word in enumerate(categories):
        try:
            numbers[code] = float(word or "nan")
        except ValueError:
            if yes_no:
                numbers[code] = truth_value(word)
            elif len(rows := np.flatnonzero(codes == code)):
                raise InputError(
                    f"{table.place(rows[0])}: column '{column.name}' should be numeric, but holds "
                    f"'{word[:40]}'. Correct it, or mark it as missing."
                ) from None
    return recode(codes, numbers)
