"""Where another tool's predictions lie. `fitting.imported` reads them."""

import re
from pathlib import Path
from typing import Any

from ncem_bench.conditions import Condition
from ncem_bench.errors import InputError
from ncem_bench.experiment.plan.data import DataPlan, folder_name
from ncem_bench.files import file_sha256

_PLACEHOLDER = re.compile(r"\{(\w*)\}")


def score_file(pattern: str, data: DataPlan, condition: Condition | None, fold: int) -> Path:
    values = {"dataset": folder_name(data.name), "repeat": data.repeat, "fold": fold}
    values["condition"] = condition.name if condition else "clean"
    if unknown := set(_PLACEHOLDER.findall(pattern)) - set(values):
        raise InputError(
            f"`scores` has {{{min(unknown)}}}, but knows only {{dataset}}, {{condition}}, {{repeat}} "
            "and {fold}."
        )
    return Path(_PLACEHOLDER.sub(lambda found: str(values[found[1]]), pattern)).expanduser()


def hash_score_files(
    pattern: str, data: DataPlan, condition: Condition | None, config: dict[str, Any]
) -> dict[str, str | None]:
    """They are part of the fit's key, so an edit is noticed. A file that is missing fails only its own fold."""
    counts = {"dataset": len(config["datasets"]), "repeat": config["repeats"], "fold": len(data.folds)}
    counts["condition"] = 2 if condition else 1
    for name in (name for name, count in counts.items() if count > 1 and f"{{{name}}}" not in pattern):
        raise InputError(f"`scores` needs {{{name}}} in '{pattern}', since each {name} has its own file.")
    paths = {str(fold): score_file(pattern, data, condition, fold) for fold in data.folds}
    return {fold: file_sha256(path) if path.is_file() else None for fold, path in paths.items()}
