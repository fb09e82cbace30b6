"""Which columns are the labels, and their values as 0, 1 or NaN."""

import os
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from defusedxml import DefusedXmlException, ElementTree

from ncem_bench.data import limits
from ncem_bench.data.options import ReadOptions, name_list
from ncem_bench.data.readers.printed_lists import are_indicators, indicator_row, printed_items
from ncem_bench.data.readers.source import read_text
from ncem_bench.data.readers.table import Table, columns_at, numbers_first, recode, spelling_fault
from ncem_bench.data.readers.truth import MISSING_WORDS, truth_value
from ncem_bench.errors import InputError

Labels = str | os.PathLike[str] | Iterable[str] | Mapping[str, Any] | None
_Refuse = Callable[[int, str], NoReturn]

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
        if Y.dtype.kind == "f" and np.isnan(Y).any() and not (Y == 0).any():
            row, label = np.argwhere(np.isnan(Y))[0]
            raise InputError(
                f"{table.place(row)}: label '{names[label]}' is missing, and no label is 0 anywhere in the "
                "file. An empty cell means unknown: if it means no, fill such cells with 0."
            )
    return positions, names, Y if Y.dtype.kind != "f" or np.isnan(Y).any() else Y.astype(np.int64)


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


def label_values(table: Table, positions: list[int]) -> np.ndarray:
    """Return columns as 0, 1 or NaN, going by what each value says and not by its declared position."""
    limits.check_labels(table.source, table.values.shape[0], len(positions))
    if all((table.columns[p].categories or ("0", "1")) == ("0", "1") for p in positions):
        Y = columns_at(table.values, positions)
        cells = Y if isinstance(Y, np.ndarray) else Y.data
        if ((cells == 0) | (cells == 1)).all():
            return Y.astype(np.int64) if isinstance(Y, np.ndarray) else Y.astype(np.int64).toarray()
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


def tag_values(
    table: Table, position: int, separator: str, trained: Sequence[str] = ()
) -> tuple[list[str], np.ndarray]:
    """Spread a column such as "sea|sky" or "['sea', 'sky']" over one column per label. An empty cell has no label.

    `trained` names labels that are known to exist, and that get a column even if no cell lists them.
    """
    column = table.columns[position]
    if not isinstance(separator, str) or not separator:
        raise InputError(f'{table.source}: the `separator` of `labels` must be text, such as "|".')
    if column.categories is None:
        raise InputError(f"{table.source}: column '{column.name}' is numeric, so it cannot list labels.")
    codes = table.dense([position])[:, 0]
    cells = {
        int(code): column.categories[int(code)].strip() for code in dict.fromkeys(codes[~np.isnan(codes)])
    }

    def refuse(code: int, problem: str) -> NoReturn:
        place = table.place(int(np.argmax(codes == code)))
        raise InputError(f"{place}: '{cells[code][:40]}' in column '{column.name}' {problem}")

    lists = _printed_lists(cells, separator, refuse)
    if lists and are_indicators(list(lists.values())):
        return _indicators(lists, codes, refuse)
    tags = {
        code: set(lists.get(code, [])) if lists else {tag.strip() for tag in cell.split(separator)} - {""}
        for code, cell in cells.items()
    }
    names = sorted(set(trained).union(*tags.values()), key=numbers_first if lists else None)
    if not any(quote in cells[code] for code in lists for quote in "'\""):
        _check_separator(
            table,
            column.name,
            separator,
            [name for name in names if name not in trained],
            any(len(each) > 1 for each in tags.values()),
        )
    limits.check_labels(table.source, len(codes), len(names))
    index = {name: label for label, name in enumerate(names)}
    Y = np.zeros((len(codes), len(names)))
    for row, code in zip(Y, codes, strict=True):
        if np.isnan(code):
            row[:] = np.nan
        else:
            row[[index[tag] for tag in tags[int(code)]]] = 1
    return names, Y


def _printed_lists(cells: dict[int, str], separator: str, refuse: _Refuse) -> dict[int, list[str]]:
    """The items of each filled cell, or nothing if the column does not hold printed lists."""
    read = {code: printed_items(cell, separator) for code, cell in cells.items() if cell}
    lists = {code: items for code, items in read.items() if items is not None}
    if others := [code for code in read if code not in lists]:
        # One word in brackets, such as (none), may be a label's name.
        plain_lists = any(len(items) != 1 or cells[code][1] in "'\"" for code, items in lists.items())
        if plain_lists or any(cells[code].startswith(("['", '["', "[[", "[{")) for code in others):
            refuse(
                others[0],
                "is not a list like ['sea', 'sky'], though the column holds such lists. Correct it.",
            )
        return {}
    for code in (code for code, items in lists.items() if "..." in items):
        refuse(code, "was cut short when it was printed. Save each array with .tolist().")
    return {code: [unicodedata.normalize("NFC", item) for item in items] for code, items in lists.items()}


def _indicators(
    lists: dict[int, list[str]], codes: np.ndarray, refuse: _Refuse
) -> tuple[list[str], np.ndarray]:
    """Labels are named by their places, from 0. A row without a list is unknown."""
    width = Counter(map(len, lists.values())).most_common(1)[0][0]
    rows = {code: indicator_row(items) for code, items in lists.items()}
    for code in (code for code, row in rows.items() if len(row) != width):
        refuse(
            code, f"has {len(rows[code])} entries, but the other lists of 0 and 1 have {width}. Correct it."
        )
    unknown = np.full(width, np.nan)
    return [str(label) for label in range(width)], np.array(
        [rows.get(code, unknown) for code in codes.tolist()]
    )


def _check_separator(table: Table, column: str, separator: str, names: list[str], splits: bool) -> None:
    """Catch lists that were split wrongly, which would turn each combination into a label of its own."""
    for name in names:
        for other in "|;, ":
            tags = [tag.strip() for tag in name.split(other)]
            if not splits and len(tags) > 1 and (other != " " or set(tags) <= set(names)):
                raise InputError(
                    f"{table.source}: no cell of column '{column}' lists two labels with '{separator}', but "
                    f"one is '{name[:40]}'. Set the `separator` of `labels` to \"{other}\"."
                )
