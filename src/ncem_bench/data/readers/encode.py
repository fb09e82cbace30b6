"""From a table's feature columns to the matrix X.

`Dataset.columns` has one record per source column, in the order of X:

    {"name": "width", "type": "numeric"}
    {"name": "sex", "type": "nominal", "categories": ["F", "M"], "encoding": "binary", "values": [0, 1]}
    {"name": "zone", "type": "nominal", "categories": ["a", "b", "c"], "encoding": "one-hot"}

A binary column becomes one feature, with each category's entry in `values`. A one-hot column becomes one
feature per category, all NaN where the cell is missing.
"""

import re
from typing import Any

import numpy as np
from scipy import sparse

from ncem_bench.data import limits
from ncem_bench.data.options import TABULAR
from ncem_bench.data.readers.table import Column, Table, columns_at, recode, spelling_fault, with_columns
from ncem_bench.data.readers.truth import is_yes_no, truth_value
from ncem_bench.errors import InputError

Record = dict[str, Any]

_IDENTIFIER_NAME = re.compile(r"(?i:|.*[\s_.-])(?i:id)|.*[a-z]I[Dd]|(?i:index|row|uuid|unnamed.*|#)")
_FEW_ROWS = 10
_MANY_CATEGORIES = 20


def column_record(column: Column) -> Record:
    """Decide how a column is encoded."""
    if column.categories is None:
        return {"name": column.name, "type": "numeric"}
    record = {"name": column.name, "type": "nominal", "categories": list(column.categories)}
    if is_yes_no(column.categories):
        return record | {"encoding": "binary", "values": [truth_value(c) for c in column.categories]}
    if len(column.categories) == 2:
        return record | {"encoding": "binary", "values": [0, 1]}
    return record | {"encoding": "one-hot"}


def feature_names(records: list[Record]) -> list[str]:
    """Name the columns of X. A feature that stands for one category is called `column=category`."""
    names = []
    for record in records:
        if record["type"] == "numeric" or is_yes_no(record["categories"]):
            names.append(record["name"])
        else:
            shown = record["categories"][1:] if record["encoding"] == "binary" else record["categories"]
            names.extend(f"{record['name']}={category}" for category in shown)
    return names


def feature_fault(table: Table, position: int, trust_type: bool) -> str | None:
    """Say why a column should not be a feature, if so. `trust_type` waives what is only a suspicion."""
    column = table.columns[position]
    if column.fault or trust_type:
        return column.fault
    fault = _identifier_fault(table, position)
    if not fault and table.format in TABULAR and column.categories and not is_yes_no(column.categories):
        return spelling_fault(table, column.name, column.categories)
    return fault


def _identifier_fault(table: Table, position: int) -> str | None:
    column = table.columns[position]
    named_so = _IDENTIFIER_NAME.fullmatch(column.name) is not None
    if len(column.categories or ()) <= 2 and not named_so:
        return None
    cells = table.dense([position])[:, 0]
    cells = cells[~np.isnan(cells)]
    distinct = len(np.unique(cells))
    unique = distinct == len(cells) > 2
    if column.categories is None:
        # A row number leaks the labels wherever the file is sorted by them.
        suspect, kind = unique and bool((cells == np.round(cells)).all()), "numeric"
    else:
        sentences = any(category.count(" ") >= 3 for category in column.categories)
        mostly_unique = distinct > max(_MANY_CATEGORIES, len(cells) / 2)
        suspect, kind = (
            mostly_unique or (unique and (named_so or sentences or distinct >= _FEW_ROWS)),
            "nominal",
        )
    if not suspect:
        return None
    return (
        f"{table.source}: column '{column.name}' looks like an identifier or free text ({distinct} different "
        f"values in {len(cells)} rows). List it under `ignore`, `id_column` or `text`, or call it `{kind}` "
        "under `types` to keep it."
    )


def encode(table: Table, positions: list[int], records: list[Record]) -> np.ndarray | sparse.csr_matrix:
    """Build X from the columns at `positions`, whose codes index the categories of `records`."""
    rows = table.values.shape[0]
    widths = [len(r["categories"]) if r.get("encoding") == "one-hot" else 1 for r in records]
    limits.check_columns(table.source, sum(widths))
    is_sparse = sparse.issparse(table.values)
    if not is_sparse:
        limits.check_dense(table.source, rows, sum(widths), "features")
    _check_finite(table, positions)

    # Most columns are already right. Each of the others has copies put in its place, then overwritten.
    changed = [i for i, r in enumerate(records) if r["type"] == "nominal" and r.get("values") != [0, 1]]
    limits.check_dense(table.source, rows, sum(widths[i] for i in changed), "encoded categories")
    starts = np.cumsum([0, *widths]).tolist()
    replacements = {}
    for i, codes in zip(changed, table.dense([positions[i] for i in changed]).T, strict=True):
        if records[i]["encoding"] == "binary":
            replacements[starts[i]] = recode(codes, records[i]["values"])
        else:
            for code in range(widths[i]):
                replacements[starts[i] + code] = np.where(np.isnan(codes), np.nan, codes == code)
    X = with_columns(
        columns_at(table.values, np.repeat(np.array(positions, int), np.array(widths, int))), replacements
    )
    if isinstance(X, np.ndarray):
        return np.ascontiguousarray(X)
    X.eliminate_zeros()
    X.sort_indices()
    return X


def _check_finite(table: Table, positions: list[int]) -> None:
    values = table.values
    if not np.isinf(values if isinstance(values, np.ndarray) else values.data).any():
        return
    rows, columns = (abs(values[:, positions]) == np.inf).nonzero()
    if len(rows):
        raise InputError(
            f"{table.place(rows[0])}: column '{table.columns[positions[columns[0]]].name}' is infinite. "
            "Give a finite value, or mark it as missing."
        )
