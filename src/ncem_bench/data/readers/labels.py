"""Which columns are the labels, and their values as 0, 1 or NaN."""

import os
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from defusedxml import DefusedXmlException, ElementTree

from ncem_bench.data import limits
from ncem_bench.data.options import ReadOptions, name_list
from ncem_bench.data.readers.source import read_text
from ncem_bench.data.readers.table import Table, recode, spelling_fault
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


def read_labels(
    table: Table, labels: Labels, options: ReadOptions
) -> tuple[list[int], list[str], np.ndarray]:
    """Return the positions of the label columns, the label names, and the rows x labels matrix."""
    if isinstance(labels, Mapping) and "column" in labels and set(labels) <= {"column", "separator"}:
        positions = table.positions([str(labels["column"])], "`labels` names")
        names, Y = tag_values(table, positions[0], labels.get("separator", "|"))
        if not names:
            raise InputError(f"{table.source}: column '{labels['column']}' lists no label in any row.")
        column = table.columns[positions[0]].name
        if column not in options.types and (fault := spelling_fault(table, column, names)):
            raise InputError(fault)
    else:
        positions = _label_positions(table, labels)
        names, Y = [table.columns[p].name for p in positions], label_values(table, positions)
        if np.isnan(Y).any() and not (Y == 0).any():
            row, label = np.argwhere(np.isnan(Y))[0]
            raise InputError(
                f"{table.place(row)}: label '{names[label]}' is missing, and no label is 0 anywhere in the "
                "file. An empty cell means unknown: if it means no, fill such cells with 0."
            )
    return positions, names, Y if np.isnan(Y).any() else Y.astype(np.int64)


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
            f"{table.source} does not say which columns are labels. Give `labels`: {LABEL_FORMS}. "
            "`ncem inspect` proposes some."
        )
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise InputError(f"{table.source}: {role} '{name}' {count} times. Name each label once.")
    return sorted(table.positions(names, role))


def label_values(table: Table, positions: list[int]) -> np.ndarray:
    """Return columns as 0, 1 or NaN, going by what each value says and not by its declared position."""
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
    return np.maximum(Y, 0) + 0.0


def _signed_truth(word: str) -> float:
    """Keep -1 apart from 0, so that their mixture is noticed. Infinity marks a word that is no label."""
    if word.casefold() in MISSING_WORDS:
        return np.nan
    value = truth_value(word)
    return np.inf if value is None else -1 if word.strip().startswith("-") else value


def tag_values(table: Table, position: int, separator: str) -> tuple[list[str], np.ndarray]:
    """Spread a column such as "sea|sky" over one column per label. An empty cell has no label."""
    column = table.columns[position]
    if not isinstance(separator, str) or not separator:
        raise InputError(f'{table.source}: the `separator` of `labels` must be text, such as "|".')
    if column.categories is None:
        raise InputError(f"{table.source}: column '{column.name}' is numeric, so it cannot list labels.")
    codes = table.dense([position])[:, 0]
    used = np.unique(codes[~np.isnan(codes)]).astype(int)
    tags = {code: {tag.strip() for tag in column.categories[code].split(separator)} - {""} for code in used}
    names = sorted(set().union(*tags.values()))
    _check_separator(table, column.name, separator, names, any(len(listed) > 1 for listed in tags.values()))
    limits.check_dense(table.source, len(codes), len(names), "labels")
    index = {name: label for label, name in enumerate(names)}
    Y = np.zeros((len(codes), len(names)))
    for row, code in zip(Y, codes, strict=True):
        if np.isnan(code):
            row[:] = np.nan
        else:
            row[[index[tag] for tag in tags[int(code)]]] = 1
    return names, Y


def _check_separator(table: Table, column: str, separator: str, names: list[str], splits: bool) -> None:
    """Catch lists that were split wrongly, which would turn each combination into a label of its own."""
    for name in names:
        if name.startswith(("['", '["')) or name == "[]":
            raise InputError(
                f"{table.source}: column '{column}' holds printed lists, such as {name[:40]}. "
                f"Write them without brackets and quotes, as in sea{separator}sky."
            )
        for other in "|;, ":
            parts = [part.strip() for part in name.split(other)]
            if not splits and len(parts) > 1 and (other != " " or set(parts) <= set(names)):
                raise InputError(
                    f"{table.source}: no cell of column '{column}' lists two labels with '{separator}', but "
                    f"one is '{name[:40]}'. Set the `separator` of `labels` to \"{other}\"."
                )
