"""Recognise each file's format, and read a list of files as one table."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from ncem_bench.data.definitions import without_compression
from ncem_bench.data.options import ReadOptions, name_list
from ncem_bench.data.readers.arff_file import read_arff
from ncem_bench.data.readers.csv_file import read_csv
from ncem_bench.data.readers.labels import Labels, tag_column
from ncem_bench.data.readers.libsvm_file import looks_like_libsvm, read_libsvm
from ncem_bench.data.readers.mat_file import read_mat
from ncem_bench.data.readers.rda_file import read_rda
from ncem_bench.data.readers.source import decode, read_bytes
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
    ".rda": "rda",
    ".rdata": "rda",
}
_OPTIONS_OF = {"csv": ("delimiter", "decimal", "header", "missing"), "mat": ("features", "transposed")}


def read_table(paths: list[Path], labels: Labels, options: ReadOptions) -> Table:
    """Read files and stack their rows."""
    options = replace(options, tag_column=tag_column(labels))
    tables, libsvm_texts = [], {}
    for path in paths:
        source, kind = str(path), options.format or _BY_SUFFIX.get(without_compression(path).suffix.lower())
        if kind == "rda":
            _check_options_apply(source, kind, options)
            tables.append(read_rda(path))
            continue
        data = read_bytes(path)
        if kind == "mat" or (not options.format and re.match(rb"MATLAB \d\.\d MAT-file", data)):
            _check_options_apply(source, "mat", options)
            tables.append(read_mat(source, data, _label_matrices(labels), options))
            continue
        text = decode(source, data, options.encoding)
        del data
        kind = kind or _sniff(source, text)
        _check_options_apply(source, kind, options)
        if kind == "libsvm":
            libsvm_texts[source] = text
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
    types = {**options.types, **dict.fromkeys(options.roles.values(), "nominal")}
    return replace(join([_with_types(table, types) for table in tables]), file_rows=sizes)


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
    for owner, keys in _OPTIONS_OF.items():
        for key in keys:
            if owner != kind and getattr(options, key) is not None:
                raise InputError(f"{source} is read as {kind}, but `{key}` is only for {owner}. Remove it.")


def _with_types(table: Table, types: Mapping[str, str]) -> Table:
    """Give columns the type that the user asked for, where the file declares another."""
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
