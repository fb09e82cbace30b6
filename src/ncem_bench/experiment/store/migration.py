"""Records and rows of formats 1 and 2, in the terms of today."""

import json
import math
import re
from typing import Any

from ncem_bench.files import key_of

# Format 1 may name one of our classes by the module that it was then in.
_EARLIER_PATH = re.compile(
    r'"ncem_bench\.(?:models\.(?:br_logistic|ecc|energy|kernel_ridge|lead|lift|mlp|nnet)'
    r'|experiment\.(?:search|threshold))\.(\w+)"'
)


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


def with_current_paths(value: Any) -> Any:
    return json.loads(_EARLIER_PATH.sub(r'"ncem_bench.\1"', json.dumps(value)))
