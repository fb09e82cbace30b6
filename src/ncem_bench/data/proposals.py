"""Guesses at the keys that a file needs, for the commands that look at a file before there is a config."""

from collections import Counter
from functools import partial

import numpy as np

from ncem_bench.data.options import ReadOptions
from ncem_bench.data.readers.encode import feature_fault
from ncem_bench.data.readers.labels import LABEL_FORMS, Labels, read_labels
from ncem_bench.data.readers.printed_lists import printed_items
from ncem_bench.data.readers.table import Table
from ncem_bench.data.readers.truth import is_yes_no
from ncem_bench.errors import listed

_MOST_LISTED = 12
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
        like and name not in (*options.ignore, *options.roles.values())
        for name, like in zip(table.names, _label_like(table), strict=True)
    ]
    names = [name for name, like in zip(table.names, marked, strict=True) if like]
    lines = ["The file does not say which columns are labels."]
    if names:
        lines.append(f"{len(names)} columns hold only 0/1 or yes/no: {some(names)}")
    proposal: Labels = None
    if tags := _tag_proposal(table):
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


def _tag_proposal(table: Table) -> dict[str, str] | None:
    """Find a column whose cells are lists drawn from a few words."""
    for column in table.columns:
        if column.categories and all(printed_items(cell, "|") is not None for cell in column.categories):
            return {"column": column.name}
        for separator in "|;,":
            lists = [cell.split(separator) for cell in column.categories or ()]
            uses = Counter(tag.strip() for tags in lists for tag in tags)
            joined = [tag.strip() for tags in lists if len(tags) > 1 for tag in tags]
            if joined and not column.fault and sum(uses[tag] > 1 for tag in joined) > 0.8 * len(joined):
                return {"column": column.name, "separator": separator}
    return None


def unusable_columns(table: Table, labels: Labels, options: ReadOptions) -> dict[str, str]:
    label_positions = set(read_labels(table, labels, options)[0])
    faults = {
        name: feature_fault(table, position, name in options.types)
        for position, name in enumerate(table.names)
        if position not in label_positions and name not in (*options.ignore, *options.roles.values())
    }
    return {name: fault for name, fault in faults.items() if fault}
