"""Records and rows of formats 1 and 2, in the terms of today."""

import math
from typing import Any

from ncem_bench.files import key_of


def record_id_of(row: dict[str, Any]) -> str:
    """The id of the record behind a row of folds.csv."""
    return row.get("record_id") or _id_from_time(row["fit_seconds"])


def _id_from_time(seconds: float | None) -> str:
    """Before format 3 there were no ids. No two fits take exactly as long, and a row repeats its fit's time."""
    return key_of(None if seconds is None or math.isnan(seconds) else float(seconds))


def current_record(old: dict[str, Any], has_validation: bool) -> dict[str, Any]:
    new = old | {"id": _id_from_time(old["fit_seconds"])}
    if has_validation:
        new["threshold"] = None
    elif "fixed_cut" in old:
        new["threshold_rule"] = "half"
    if "members" in old.get("task", {}):
        new["inherited"] = {"members": list(map(_id_from_time, old["inherited"]["members"]))}
    return new
