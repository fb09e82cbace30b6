"""Which columns are the labels, and their values as 0, 1 or NaN."""

import os
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from defusedxml import DefusedXmlException, ElementTree

from ncem_bench.data import limits
from ncem_bench.data.options import ReadOptions, name_list
from ncem_bench.data.readers.source import read_text
from ncem_bench.data.readers.table import Table, columns_at, recode, spelling_fault
from ncem_bench.data.readers.tags import TagColumn
from ncem_bench.data.readers.truth import MISSING_WORDS, truth_value
from ncem_bench.errors import InputError

Labels = str | os.PathLike[str] | Iterable[str] | Mapping[str, Any] | None

LABEL_FORMS = (
    'a Mulan XML file, a list of column names, {first: N}, {last: N}, {column: NAME, separator: "|"}, '
    "or {matrix: NAME} for a .mat file"
)


def read_label_xml(path: Path) -> list[str]:
    """Return the label names in a Mulan XML file, at every level of its hierarchy."""
    try:
        root = ElementTree.fromstring(read_text(path).lstrip())
    except DefusedXmlException as error:
        raise InputError(f"{path} declares XML entities, which are never expanded. Remove them.") from error
    except ElementTree.ParseError as error:
        raise InputError(f"{path} is not valid XML ({error}). `labels` is {LABEL_FORMS}.") from error
    names = [node.get("name") for node in root.iter() if node.tag.rpartition("}")[2] == "label"]
    if not names or None in names:
        raise InputError(f'{path} must list each label as <label name="..."/>.')
    return names


def tag_column(labels: Labels) -> str | None:
    """Return the name of the one column that lists each row's labels, if `labels` gives one."""
    return str(labels["column"]) if isinstance(labels, Mapping) and "column" in labels else None


class LabelColumns(NamedTuple):
    positions: list[int]
    names: list[str]
    Y: np.ndarray
    # How they were written, as a `Schema` records it.
    indicator_width: int
    negative: int


def read_labels(table: Table, labels: Labels, options: ReadOptions) -> LabelColumns:
    width, negatives = 0, set[int]()
    if isinstance(labels, Mapping) and "column" in labels and set(labels) <= {"column", "separator"}:
        positions = table.positions([str(labels["column"])], "`labels` names")
        names, Y, width = TagColumn(table, positions[0], labels.get("separator", "|")).infer()
        if not names:
            raise InputError(f"{table.source}: column '{labels['column']}' lists no label in any row.")
        column = table.columns[positions[0]].name
        if column not in options.types and (fault := spelling_fault(table, column, names)):
            raise InputError(fault)
    else:
        positions = _label_positions(table, labels)
        names, (Y, negatives) = [table.columns[p].name for p in positions], label_values(table, positions)
        if Y.dtype.kind == "f" and np.isnan(Y).any() and not (Y == 0).any():
            row, label = np.argwhere(np.isnan(Y))[0]
            raise InputError(
                f"{table.place(row)}: label '{names[label]}' is missing, and no label is 0 anywhere in the "
                "file. An empty cell means unknown: if it means no, fill such cells with 0."
            )
    Y = Y if Y.dtype.kind != "f" or np.isnan(Y).any() else Y.astype(np.int64)
    return LabelColumns(positions, names, Y, width, min(negatives, default=0))


def _label_positions(table: Table, labels: Labels) -> list[int]:
    role = "`labels` names"
    if labels is None or (
        isinstance(labels, Mapping) and set(labels) == {"matrix"} and table.format == "mat"
    ):
        names = table.declared_labels
    elif isinstance(labels, str | os.PathLike):
        if labels in table.names and not Path(labels).is_file():
            raise InputError(
                f"{table.source}: `labels` is the bare name '{labels}', but must be {LABEL_FORMS}."
            )
        names, role = read_label_xml(Path(labels).expanduser()), f"{labels} names the label"
    elif isinstance(labels, Mapping) and set(labels) in ({"first"}, {"last"}):
        ((end, count),) = labels.items()
        if type(count) is not int or not 0 < count < len(table.columns):
            raise InputError(
                f"{table.source} has {len(table.columns)} columns, so `{end}` must be a whole number from 1 "
                f"to {len(table.columns) - 1}, not {count!r}."
            )
        names = table.names[:count] if end == "first" else table.names[-count:]
    elif isinstance(labels, Iterable) and not isinstance(labels, Mapping):
        names = [unicodedata.normalize("NFC", name) for name in name_list(labels)]
    else:
        raise InputError(f"{table.source}: `labels` cannot be {labels!r}. It is {LABEL_FORMS}.")
    if not names:
        raise InputError(
            f"{table.source} {table.doubt or 'does not say which columns are labels'}. Give `labels`: {LABEL_FORMS}. "
            "`ncem inspect` proposes some."
        )
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise InputError(f"{table.source}: {role} '{name}' {count} times. Name each label once.")
    return sorted(table.positions(names, role))


def label_values(table: Table, positions: list[int]) -> tuple[np.ndarray, set[int]]:
    """Return columns as 0, 1 or NaN, and which of 0 and -1 they use for "no".

    A value is read by what it says, and not by its declared position.
    """
    limits.check_labels(table.source, table.values.shape[0], len(positions))
    if all((table.columns[p].categories or ("0", "1")) == ("0", "1") for p in positions):
        Y = columns_at(table.values, positions)
        cells = Y if isinstance(Y, np.ndarray) else Y.data
        if ((cells == 0) | (cells == 1)).all():
            Y = Y.astype(np.int64) if isinstance(Y, np.ndarray) else Y.astype(np.int64).toarray()
            return Y, set() if Y.all() else {0}
    Y = table.dense(positions, "labels")
    for index, position in enumerate(positions):
        column, cells = table.columns[position], Y[:, index].copy()
        if column.categories is not None:
            Y[:, index] = recode(cells, [_signed_truth(word) for word in column.categories])
        wrong = np.flatnonzero(~np.isnan(Y[:, index]) & ~np.isin(Y[:, index], (-1, 0, 1)))
        if len(wrong):
            cell = cells[wrong[0]]
            shown = f"{cell:g}" if column.categories is None else f"'{column.categories[int(cell)][:40]}'"
            raise InputError(
                f"{table.place(wrong[0])}: label '{column.name}' is {shown}, but a label must be 0/1, -1/+1, "
                "yes/no, true/false or missing. Correct it, or check that `labels` names the right columns."
            )
    if (Y == -1).any() and (Y == 0).any():
        row, index = np.argwhere(Y == -1)[0]
        raise InputError(
            f"{table.place(row)}: label '{table.columns[positions[index]].name}' is -1, while other labels "
            "are 0, so either may mean unknown. Write 0 for no, and mark unknown labels as missing."
        )
    return np.maximum(Y, 0) + 0.0, {value for value in (-1, 0) if value in Y}


def _signed_truth(word: str) -> float:
    """Keep -1 apart from 0, so that their mixture is noticed. Infinity marks a word that is no label."""
    if word.casefold() in MISSING_WORDS:
        return np.nan
    value = truth_value(word)
    return np.inf if value is None else -1 if word.strip().startswith("-") else value
