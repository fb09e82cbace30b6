"""Read a data set from a user's files or from a definition."""

import codecs
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ncem_bench.data.dataset import Dataset
from ncem_bench.data.definitions import (
    PART_KEYS,
    check_definition,
    data_files,
    implied_xml,
    is_local,
    path_list,
)
from ncem_bench.data.embedding import embed_once, embedding_settings
from ncem_bench.data.options import OPTION_KEYS, TABULAR, FileForm, ReadOptions, read_options
from ncem_bench.data.readers.encode import column_record, encode, feature_names
from ncem_bench.data.readers.formats import frame_table, read_table
from ncem_bench.data.readers.identifiers import feature_faults
from ncem_bench.data.readers.label_names import name_labels
from ncem_bench.data.readers.labels import LabelColumns, Labels, read_labels
from ncem_bench.data.readers.roles import row_roles
from ncem_bench.data.readers.table import Table, check_for_total
from ncem_bench.data.repair import repair
from ncem_bench.errors import InputError
from ncem_bench.files import StrPath, file_sha256

if TYPE_CHECKING:
    from pandas import DataFrame

Paths = StrPath | Sequence[StrPath]

_MOST_FAULTS_SHOWN = 5


def load_dataset(
    path: "Paths | DataFrame",
    labels: Labels = None,
    *,
    ignore: Sequence[str] = (),
    sha256: str | None = None,
    validation_path: Paths | None = None,
    test_path: Paths | None = None,
    device: str = "cpu",
    **options: Any,
) -> Dataset:
    """Read a multi-label data set from ARFF, CSV, TSV, Excel, Parquet, LIBSVM, MATLAB or mldr files.

    Parameters
    ----------
    path : path, URL, a list of them, or a pandas DataFrame
        The rows of several files are joined, with columns matched by name. `ncem_bench.load_dataset` also takes the
        name of a built-in data set, such as ``"emotions"``.
    labels : path, list of str or dict, optional
        A Mulan XML file, the label columns' names, ``{"first": N}``, ``{"last": N}``,
        ``{"column": NAME, "separator": "|"}``, or ``{"matrix": NAME}`` for a .mat file. It can be left out
        where the file says: an XML file with the same stem, MEKA's ``-C``, or LIBSVM.
    ignore : list of str
        Columns to leave out, such as an identifier.
    sha256 : str, optional
        The checksum that a single file must have.
    validation_path, test_path : as `path`, optional
        A given split. Their rows follow those of `path`, and `parts` says which are which.
    device : str
        The torch device, or "auto", on which a sentence embedding is computed.
    **options
        `id_column`, `group_column` and `fold_column` name columns that are not features, `text` those of free
        text, and `label_names` the labels that are given as numbers, which count from `first_label`.
        For files that are ambiguous: `types`, `format`, `encoding`, `delimiter`, `decimal`, `header`,
        `missing`, `features` and `transposed`. The error that asks for one explains it, as does docs/data.md.

    Returns
    -------
    Dataset
        With `X`, `Y`, `feature_names` and `label_names`. Missing values are NaN.

    Raises
    ------
    InputError
        A ValueError that names the file, the place and the cure.
    """
    checked = read_options({"ignore": ignore, **options})
    files = {"sha256": sha256, "validation_path": validation_path, "test_path": test_path}
    with opened_table(path, labels, checked, **files) as (table, found_labels):
        return build_dataset(table, found_labels, checked, device)


def read_definition(local_definition: Mapping[str, Any], device: str = "cpu") -> Dataset:
    """Read the data set of a definition that `fetch.obtain` returned."""
    definition = check_definition(local_definition)
    if "path" not in definition:
        raise InputError("This definition has no `path` yet. Pass it through `fetch.obtain` first.")
    keys = [
        key for key in ("labels", "sha256", "validation_path", "test_path", *OPTION_KEYS) if key in definition
    ]
    data = load_dataset(definition["path"], device=device, **{key: definition[key] for key in keys})
    return repair(data, definition["repair"]) if "repair" in definition else data


@contextmanager
def opened_table(
    path: Paths, labels: Labels, options: ReadOptions, **files: Any
) -> Iterator[tuple[Table, Labels]]:
    """Yield the files' table, and `labels` with any XML file found or downloaded, which lasts the block."""
    if hasattr(path, "iloc"):
        if any(files.values()):
            raise InputError(
                "A DataFrame cannot be combined with `sha256` or other files. Use `fold_column`."
            )
        yield frame_table(path, labels, options), labels
        return
    definition = check_definition({"path": path, "labels": labels, **files})
    if is_local(definition):
        yield _local_table(definition, options)
        return
    from ncem_bench.data.download.fetch import obtain  # Local files should not pay for importing requests.

    with tempfile.TemporaryDirectory(prefix="ncem-") as folder:
        yield _local_table(obtain(definition, folder, os.environ.get("NCEM_MIRROR")), options)


def _local_table(definition: dict[str, Any], options: ReadOptions) -> tuple[Table, Labels]:
    paths, labels = [Path(path) for path in path_list(definition)], definition.get("labels")
    expected = definition.get("sha256")
    if expected and paths[0].is_file() and (found := file_sha256(paths[0])) != expected:
        raise InputError(
            f"{paths[0]} has the SHA-256 {found}, not {expected}. Restore it or update `sha256`."
        )
    table = read_table(paths, labels, options)
    if "test_path" in definition:
        parts = [PART_KEYS.index(file.part) for file in data_files(definition)]
        table = replace(table, parts=np.repeat(parts, table.file_rows))
    if labels is None and table.format in ("arff", "csv"):
        labels = implied_xml(paths)
    return table, labels


def build_dataset(table: Table, labels: Labels, options: ReadOptions, device: str = "cpu") -> Dataset:
    """Separate a table's labels from its features, and encode both."""
    found = read_labels(table, labels, options)
    label_positions, label_names, Y = found.positions, found.names, found.Y
    if table.format in TABULAR:
        check_for_total(table)
    reading = _reading(table, labels, found, options)
    if options.label_names is not None:
        first = 1 if table.format == "mat" else options.first_label
        label_names, reading["numbers"], Y = name_labels(
            table.source, label_names, Y, options.label_names, first
        )
    ignored = set(table.positions(options.ignore, "`ignore` names"))
    table.positions(options.types, "`types` names")
    if both := ignored.intersection(label_positions):
        name = table.columns[min(both)].name
        raise InputError(f"{table.source}: '{name}' is under both `labels` and `ignore`. Remove it from one.")
    for name, key in options.roles.items():
        if (position := table.positions([name], f"`{key}` names")[0]) in label_positions:
            raise InputError(
                f"{table.source}: '{name}' is both a label and the `{key}`. Correct one of them."
            )
        ignored.add(position)
    positions = sorted(set(range(len(table.columns))) - ignored - set(label_positions))
    if not positions and not options.text:
        raise InputError(f"{table.source}: no column is left as a feature. Check `labels` and `ignore`.")
    if faults := list(feature_faults(table, positions, Y, options).values()):
        raise InputError("\n".join(fault.message for fault in faults[:_MOST_FAULTS_SHOWN]))
    records = [column_record(table.columns[position]) for position in positions]
    X, roles = encode(table, positions, records), row_roles(table, options)
    texts, embeddings = {name: table.texts(name) for name in options.text}, None
    if options.embedding:
        reading |= embedding_settings(options.embedding, options.prefix, device)
        embeddings = embed_once(texts, reading)
    names = feature_names(records), label_names, records
    return Dataset(X, Y, *names, **roles, texts=texts, embeddings=embeddings, reading=reading)


def _reading(table: Table, labels: Labels, found: LabelColumns, options: ReadOptions) -> dict[str, Any]:
    """The fields of the `Schema`, beyond the feature columns and the labels' names."""
    reading: dict[str, Any] = {"id_column": options.id_column, "text": list(options.text)}
    if isinstance(labels, Mapping) and labels.keys() & {"column", "matrix"}:
        reading["labels"] = dict(labels)
    if options.header is False or isinstance(options.header, list):
        unlabelled = [name for position, name in enumerate(table.names) if position not in found.positions]
        reading["headerless"] = [
            table.names,
            unlabelled,
            [name for name in unlabelled if name != options.id_column],
        ]
    return {key: value for key, value in reading.items() if value} | {
        "form": _file_form(table, options),
        "indicator_width": found.indicator_width,
        "negative": found.negative,
    }


def _file_form(table: Table, options: ReadOptions) -> FileForm:
    given: Any = {key: getattr(options, key) for key in ("missing", "sheet", "features")}
    if options.encoding and not codecs.lookup(options.encoding).name.startswith("utf"):
        given["encoding"] = options.encoding
    return table.form | {key: value for key, value in given.items() if value is not None}  # type: ignore[return-value]
