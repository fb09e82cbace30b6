"""Group the folds that are still to be trained into jobs, by the cores and the work."""

import csv
import math
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from ncem_bench.errors import InputError
from ncem_bench.experiment.config.locations import ROOT
from ncem_bench.experiment.plan.fits import FitPlan
from ncem_bench.experiment.store.files import open_record
from ncem_bench.files import REFERENCES

# No job is longer than this share of a core's work, so the last one to end leaves the others little idle time.
_LARGEST_SHARE = 1 / 16
# A job takes about a second to start, so shorter ones would waste the cores that they spread over.
_SHORTEST_SECONDS = 5
_ROWS_IF_UNKNOWN = 5000


class Job(NamedTuple):
    folds: list[int]
    seconds: float  # a guess


def group_folds(
    pending: dict[str, list[int]], seconds: dict[str, float], cores: int, size: int | None
) -> dict[str, list[Job]]:
    """The jobs of each fit. `seconds` is the time of one fold, and `size` is the config's `folds_per_job`."""
    work = sum(len(folds) * seconds[name] for name, folds in pending.items())
    longest = max(_LARGEST_SHARE * work / cores, _SHORTEST_SECONDS) if cores > 1 else work
    jobs = {}
    for name, folds in pending.items():
        step = size or max(1, int(longest / seconds[name] + 1e-9))
        groups = [folds[start : start + step] for start in range(0, len(folds), step)]
        jobs[name] = [Job(group, len(group) * seconds[name]) for group in groups]
    return jobs


def seconds_of_a_fold(fit: FitPlan) -> float:
    """What this method last took on this data set, or else a guess."""
    earlier = max(fit.folder.parent.glob("*/fold-*.npz"), key=lambda path: path.stat().st_mtime, default=None)
    with suppress(InputError):
        if earlier and not fit.is_blend and (record := open_record(earlier, with_arrays=False)).fit_seconds:
            return (record.fit_seconds or 0) + (record.predict_seconds or 0)
    facts = fit.data.facts()
    rows = (
        facts.sizes["instances"] if facts else _rows_of_built_in_sets().get(fit.data.name, _ROWS_IF_UNKNOWN)
    )
    # Time grows more slowly than the rows, since a small set is validated on more splits.
    return fit.abilities.relative_cost * math.sqrt(rows) / 2


@cache
def _rows_of_built_in_sets() -> dict[str, int]:
    """Jobs are laid out before anything is downloaded, but the references record these sizes."""
    tables = (
        path.read_text(encoding="utf-8").splitlines() for path in (ROOT / REFERENCES).glob("*/datasets.csv")
    )
    return {row["dataset"]: int(row["instances"]) for lines in tables for row in csv.DictReader(lines)}


def name_folds(folds: list[int]) -> str:
    """[0, 1, 2] is "0to2" and [0, 2] is "0_2"."""
    unbroken = len(folds) > 2 and folds[-1] - folds[0] == len(folds) - 1
    return f"{folds[0]}to{folds[-1]}" if unbroken else "_".join(map(str, folds))


def parse_folds(name: str) -> list[int]:
    first, _, last = name.partition("to")
    return list(range(int(first), int(last) + 1)) if last else [int(fold) for fold in name.split("_")]
