"""Read new rows by a trained model's schema."""

import warnings
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ncem_bench.data.dataset import Features, TextRows
from ncem_bench.data.definitions import check_definition, is_local, path_list
from ncem_bench.data.embedding import embed
from ncem_bench.data.load import Paths, opened_table
from ncem_bench.data.options import ReadOptions, read_options
from ncem_bench.data.readers.encode import Record, encode
from ncem_bench.data.readers.formats import read_in_chunks
from ncem_bench.data.readers.labels import Labels, label_values, tag_column
from ncem_bench.data.readers.libsvm_file import FEATURE_NAME
from ncem_bench.data.readers.table import Column, Table, recode, with_columns
from ncem_bench.data.readers.tags import TagColumn
from ncem_bench.data.readers.truth import MISSING_WORDS, is_yes_no, truth_value
from ncem_bench.data.schema import Schema
from ncem_bench.errors import InputError, listed, suggest


class UnseenValueWarning(UserWarning):
    """New rows hold a category or a label that the training data did not."""


class NewRows(NamedTuple):
    """One chunk of a file."""

    inputs: Features | TextRows
    ids: list[str] | None
    known: np.ndarray | None = (
        None  # rows x labels of 0, 1 and NaN, or None if the file has no place for labels
    )
    is_listing: bool = False  # it lists the labels that apply, so an empty list may also be one not filled in
    unseen: Mapping[str, np.ndarray] = {}  # the rows that have each label that the model lacks
    negatives: Set[int] = frozenset()  # which of 0 and -1 its label columns use for "no"


def load_rows(
    path: Paths, columns: list[Record], label_names: Sequence[str], labels: Labels = None, **options: Any
) -> tuple[np.ndarray | sparse.csr_matrix, np.ndarray | None]:
    """Read rows in any format, encoded as the data set with these `columns` and `label_names` was.

    Columns may come in any order, and extra ones are ignored. A category that training never saw is read
    as missing, with an `UnseenValueWarning`. `labels` matters only as ``{"column": ...}`` or
    ``{"matrix": ...}``, and `options` are those of `load_dataset`.

    Returns
    -------
    X : ndarray or csr_matrix of shape (rows, features)
        Sparse if this file is, whatever the training file was.
    known : ndarray of shape (rows, labels), or None if the file gives no label
        0, 1, or NaN where the file does not say.
    """
    chunks = list(
        read_rows(
            path, Schema(columns, list(label_names), labels if isinstance(labels, dict) else None), **options
        )
    )
    for name in dict.fromkeys(name for chunk in chunks for name in chunk.unseen):
        _warn(f"{path}: the label '{name}' was not seen in training, and is ignored.")
    blocks: list[Any] = [chunk.inputs for chunk in chunks]
    X = sparse.vstack(blocks, format="csr") if sparse.issparse(blocks[0]) else np.vstack(blocks)
    known = None if chunks[0].known is None else np.vstack([chunk.known for chunk in chunks])  # type: ignore[misc]
    return X, None if known is None or (chunks[0].is_listing and not (known == 1).any()) else known


def read_rows(path: Paths, schema: Schema, with_labels: bool = True, **options: Any) -> Iterator[NewRows]:
    """As `load_rows`, a chunk at a time. `options` override the schema's record of the training file's form."""
    checked = replace(
        read_options(options),
        types={record["name"]: record["type"] for record in schema.columns},
        id_column=schema.id_column,
        text=schema.text,
        headerless=schema.headerless,
        trained=schema.form or {},
        labels_optional=True,
    )
    # Label columns are found by name, so the training data's XML file is not needed.
    labels = None if "url" in (schema.labels or {}) else schema.labels
    done, reading = 0, schema.embedding
    for table in _tables(path, labels, checked):
        X = _features(table, schema, checked)
        table.positions(checked.text, "the model was trained with the text of")
        texts = {name: table.texts(name) for name in checked.text}
        _name_empty_rows(table, X, texts, done)
        embeddings = embed(texts, reading) if "embedding" in reading else None
        ids = table.texts(checked.id_column) if checked.id_column in table.names else None  # type: ignore[arg-type]
        rows = NewRows(TextRows.of(X, texts, embeddings), ids)
        yield _with_labels(rows, table, schema) if with_labels else rows
        done += X.shape[0]


def _tables(path: Paths, labels: Labels, options: ReadOptions) -> Iterator[Table]:
    definition = check_definition({"path": path})
    if not is_local(definition):
        with opened_table(path, labels, options) as (table, _):
            yield table
        return
    for file in path_list(definition):
        yield from read_in_chunks(Path(file), labels, options)


def _features(table: Table, schema: Schema, options: ReadOptions) -> Features:
    columns = schema.columns
    table = _with_absent_features(table, columns)
    positions, recoded = _feature_positions(table, schema, options), {}
    for position, record in zip(positions, columns, strict=True):
        if fault := table.columns[position].fault:
            raise InputError(fault)
        if record["type"] == "nominal" and table.columns[position].categories != tuple(record["categories"]):
            recoded[position] = _training_codes(table, position, record["categories"])
    return encode(replace(table, values=with_columns(table.values, recoded)), positions, columns)


def _name_empty_rows(table: Table, X: Features, texts: dict[str, list[str]], rows_before: int) -> None:
    # NaN is the one value that differs from itself.
    empty = np.flatnonzero(np.asarray((X != X).sum(axis=1)).ravel() == X.shape[1])
    empty = empty[[not any(column[row] for column in texts.values()) for row in empty]]
    if len(empty):
        _warn(
            f"{len(empty)} of the rows have no feature values, so their predictions rest on the training averages "
            f"alone: {listed([f'row {rows_before + row + 1} ({table.place(row)})' for row in empty], 20)}."
        )


def _with_absent_features(table: Table, columns: list[Record]) -> Table:
    """Add the features that a LIBSVM file cannot show, because they are zero in all of its rows."""
    if table.format != "libsvm":
        return table
    names = set(table.names)
    absent = [r for r in columns if r["name"] not in names and FEATURE_NAME.fullmatch(r["name"])]
    added = [Column(r["name"], ("0",) if r["type"] == "nominal" else None) for r in absent]
    zeros = sparse.csr_matrix((table.values.shape[0], len(added)))
    return replace(table, columns=table.columns + added, values=sparse.hstack([table.values, zeros], "csr"))


def _feature_positions(table: Table, schema: Schema, options: ReadOptions) -> list[int]:
    wanted = [record["name"] for record in schema.columns]
    position = {name: index for index, name in enumerate(table.names)}
    spare = position.keys() - {*wanted, *schema.label_places, *table.declared_labels}
    if absent := [name for name in wanted if name not in position]:
        others = f" (and {len(absent) - 1} more)" if len(absent) > 1 else ""
        hint = suggest(absent[0], spare) if spare else ""
        raise InputError(
            f"{table.source} has no column '{absent[0]}'{others}, which the model was trained with. "
            + (hint if hint.startswith("Did") else "Add it, with missing values where they are not known.")
        )
    # Columns that have only numbers for names cannot be told from a shifted or a different set.
    if table.format == "mat" and spare:
        raise InputError(
            f"{table.source} has {len(spare)} more features than the model was trained with. "
            "If its instances are columns, list the matrix under `transposed`."
        )
    if table.format == "libsvm" and "f0" in spare - {*options.ignore} and "f1" in wanted:
        doubt = (
            f"{table.source} has a feature 0, which training did not, so its indices may all be one too low."
        )
        if schema.form is not None:
            raise InputError(f"{doubt} Count from 1, or add --read ignore=f0 if both count alike.")
        _warn(doubt)
    return [position[name] for name in wanted]


def _training_codes(table: Table, position: int, trained: list[str]) -> np.ndarray:
    column, codes = table.columns[position], table.dense([position])[:, 0]
    exact = {word: code for code, word in enumerate(trained)}
    yes_no = is_yes_no(trained)
    loose: dict[object, float] = {}
    for word, code in exact.items():
        key = _meaning(word, yes_no)
        # Two training categories that differ only in spelling leave a third spelling undecided.
        loose[key] = np.nan if key in loose and not yes_no else code
    words = column.categories or ()
    result = recode(codes, [exact.get(word, loose.get(_meaning(word, yes_no), np.nan)) for word in words])
    lost = np.flatnonzero(np.isnan(result) & ~np.isnan(codes))
    unseen = [row for row in lost if words[int(codes[row])].casefold() not in MISSING_WORDS]
    if unseen:
        shown = list(dict.fromkeys(f"'{words[int(codes[row])][:40]}'" for row in unseen))
        _warn(
            f"{table.place(unseen[0])}: column '{column.name}' holds {', '.join(shown[:5])}, not seen in "
            f"training, so it is read as missing in {len(unseen)} of {len(codes)} rows."
        )
    return result


def _meaning(word: str, yes_no: bool) -> object:
    """Reduce a category to what survives a trip through a spreadsheet: 2.0 is 2, and TRUE is true."""
    if yes_no and truth_value(word) is not None:
        return truth_value(word)
    try:
        return float(word)
    except ValueError:
        return word.strip().casefold()


def _with_labels(rows: NewRows, table: Table, schema: Schema) -> NewRows:
    places, tags, negatives = schema.label_places, tag_column(schema.labels), set[int]()
    is_listing = table.format == "libsvm" or tags in table.names
    if schema.labels and tags in table.names:
        column = TagColumn(table, table.names.index(tags), schema.labels.get("separator", "|"))
        width = schema.indicator_width
        names, given = column.infer(places)[:2] if width is None else column.read(places, width)
    else:
        wanted = {*places, *(table.declared_labels if is_listing else ())}
        positions = [p for p, name in enumerate(table.names) if name in wanted]
        names, (given, negatives) = [table.columns[p].name for p in positions], label_values(table, positions)
    if not names and not is_listing:
        return rows
    known, unseen = np.full((len(given), len(schema.label_names)), np.nan), {}
    if is_listing:
        known[~np.isnan(given).any(axis=1)] = 0
    for name, values in zip(names, given.T, strict=True):
        if name in places:
            known[:, places[name]] = np.fmax(known[:, places[name]], values)
        elif (values == 1).any():
            unseen[name] = np.flatnonzero(values == 1)
    return rows._replace(known=known, is_listing=is_listing, unseen=unseen, negatives=negatives)


def _warn(message: str) -> None:
    warnings.warn(message, UnseenValueWarning, stacklevel=4)
