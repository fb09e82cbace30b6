"""Guesses at the keys that a file needs, for the commands that look at a file before there is a config."""

import re
from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np

from ncem_bench.data.load import Paths, opened_table
from ncem_bench.data.options import ReadOptions
from ncem_bench.data.readers.identifiers import Fault, feature_faults
from ncem_bench.data.readers.labels import LABEL_FORMS, Labels, read_labels
from ncem_bench.data.readers.printed_lists import printed_items
from ncem_bench.data.readers.table import Column, Table
from ncem_bench.data.readers.truth import is_yes_no
from ncem_bench.errors import listed

_MOST_LISTED = 12
_ALMOST_ALL = 0.9
_TAG_NAMES = ("tags", "labels", "topics", "categories", "genres")
_WORD = r"[\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f]|[^\W\d_]{2,}"
some = partial(listed, most=_MOST_LISTED)


def _label_like(table: Table) -> list[bool]:
    """Mark the columns that hold nothing but yes and no."""
    values = table.values
    if isinstance(values, np.ndarray):
        other = (~np.isin(values, (-1, 0, 1)) & ~np.isnan(values)).any(axis=0) | np.isnan(values).all(axis=0)
    else:
        odd = ~np.isin(values.data, (-1, 0, 1)) & ~np.isnan(values.data)
        other = np.bincount(values.indices[odd], minlength=values.shape[1]) > 0
    return [
        not other[position] if column.categories is None else is_yes_no(column.categories)
        for position, column in enumerate(table.columns)
    ]


def propose_labels(table: Table, options: ReadOptions) -> tuple[Labels, list[str]]:
    marked = [
        like and name not in (*options.ignore, *options.roles)
        for name, like in zip(table.names, _label_like(table), strict=True)
    ]
    names = [name for name, like in zip(table.names, marked, strict=True) if like]
    lines = ["The file does not say which columns are labels."]
    if names:
        lines.append(f"{len(names)} columns hold only 0/1 or yes/no: {some(names)}")
    proposal: Labels = None
    tags = _tag_proposal(table)
    if tags and ("separator" in tags or len(names) < 2):
        proposal = tags
    elif names and not all(marked):
        leading, trailing = marked.index(False), marked[::-1].index(False)
        if max(leading, trailing) < 2:
            proposal = names
        elif trailing >= leading:
            proposal = table.names[-trailing:] if trailing <= _MOST_LISTED else {"last": trailing}
        else:
            proposal = table.names[:leading] if leading <= _MOST_LISTED else {"first": leading}
    if proposal is None:
        return None, [*lines, f"Give `labels`: {LABEL_FORMS}."]
    return proposal, [
        *lines,
        "What follows rests on a guess. Check it: a 0/1 feature looks just like a label.",
    ]


def reread_with_tags(path: Paths, labels: Labels, options: ReadOptions) -> Table:
    """Until a column is known to hold tags, its empty cells are read as missing and not as "no label"."""
    with opened_table(path, labels, options) as (table, _):
        return table


def _is_text(column: Column) -> bool:
    """Whether its cells are sentences, with or without spaces, as opposed to names, codes or lists of a few tags."""
    cells = column.categories or ()
    words = [word for cell in cells[:2000] for word in re.findall(_WORD, cell)]
    listed_alone = sum(len(re.findall(r"[|;,]", cell)) + 1 for cell in cells[:2000])
    return len(cells) > 2 and len(words) >= 3 * min(len(cells), 2000) and len(words) > 2 * listed_alone


def _tag_proposal(table: Table) -> dict[str, str] | None:
    """Find a column whose cells are lists drawn from a few words."""
    candidates = [
        column for column in table.columns if not _is_text(column) or column.name.lower() in _TAG_NAMES
    ]
    for column in candidates:
        if column.categories and all(printed_items(cell, "|") is not None for cell in column.categories):
            return {"column": column.name}
        for separator in "|;,":
            lists = [cell.split(separator) for cell in column.categories or ()]
            uses = Counter(tag.strip() for tags in lists for tag in tags)
            joined = [tag.strip() for tags in lists if len(tags) > 1 for tag in tags]
            plain = not column.fault or all(map(str.isdecimal, uses))
            if joined and plain and sum(uses[tag] > 1 for tag in joined) > 0.8 * len(joined):
                return {"column": column.name, "separator": separator}
    named = [column.name for column in candidates if column.categories and column.name.lower() in _TAG_NAMES]
    return {"column": named[0]} if named else None


def unusable_columns(table: Table, labels: Labels, options: ReadOptions) -> dict[str, Fault]:
    found = read_labels(table, labels, options)
    taken = {*options.ignore, *options.roles, *(table.columns[p].name for p in found.positions)}
    positions = [position for position, name in enumerate(table.names) if name not in taken]
    return {
        table.columns[p].name: fault
        for p, fault in feature_faults(table, positions, found.Y, options).items()
    }


def propose_roles(table: Table, labels: Labels, options: ReadOptions) -> tuple[ReadOptions, dict[str, str]]:
    """Options under which the table can be read, and why each column that they ignore is no feature."""
    faults = unusable_columns(table, labels, options)
    columns = dict(zip(table.names, table.columns, strict=True))
    text = [name for name in faults if _is_text(columns[name])]
    ids = [name for name in faults if name not in text and _names_rows(table, columns[name], faults[name])]
    options = replace(
        options, text=[*options.text, *text], id_column=options.id_column or next(iter(ids), None)
    )
    groups = {
        name: rank
        for name, fault in faults.items()
        if name not in text and (rank := _group_rank(table, name, fault))
    }
    if groups and options.group_column is None:
        options = replace(options, group_column=max(groups, key=groups.__getitem__))
    # With the group known, a column that only seemed to name groups is a feature again.
    faults = unusable_columns(table, labels, options) if faults else {}
    return replace(options, ignore=[*options.ignore, *faults]), {
        name: f.message for name, f in faults.items()
    }


def _distinct_share(table: Table, name: str) -> float:
    cells = table.dense([table.names.index(name)])[:, 0]
    return len(np.unique(cells[~np.isnan(cells)])) / len(cells)


def _group_rank(table: Table, name: str, fault: Fault) -> tuple[bool, bool, float] | None:
    """Prefer a column that is named as an id, then one whose values mostly repeat, then the finest."""
    if (
        fault.names not in ("groups", "hidden groups")
        or np.isnan(table.dense([table.names.index(name)])).any()
    ):
        return None
    share = _distinct_share(table, name)
    return fault.names == "groups", share <= _ALMOST_ALL, share


def _names_rows(table: Table, column: Column, fault: Fault) -> bool:
    """Tell ids from dates and from measurements with a typing error, which are all different too."""
    cells = column.categories
    if cells is None:
        return fault.names == "rows" or _distinct_share(table, column.name) > _ALMOST_ALL
    measures = sum(bool(re.fullmatch(r"[-+]?\d*[.,]\d+.*|\d+[-/:]\d+[-/:]\d+.*", cell)) for cell in cells)
    return len(cells) > _ALMOST_ALL * table.values.shape[0] and measures < len(cells) / 2
