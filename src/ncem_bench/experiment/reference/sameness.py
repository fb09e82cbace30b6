"""What must be the same for the rows of two runs to mean the same."""

from typing import Any

from ncem_bench.files import key_of
from ncem_bench.report.results import Results

SPLIT_KEYS = ("seed", "folds", "split", "repeats")
# These say what a thing is called or where it came from, and change no score, or else are part of `code_version`.
_NO_EFFECT_ON_SCORES = ("title", "description", "family", "mirror", "revision", "files", "own")


def changed_settings(ours: dict[str, Any], theirs: dict[str, Any]) -> list[str]:
    """Return the keys of two definitions or configs whose difference may change a score."""
    keys = sorted({*ours, *theirs} - set(_NO_EFFECT_ON_SCORES))
    return [key for key in keys if ours.get(key) != theirs.get(key)]


def changed_config(ours: Results, theirs: Results) -> list[str]:
    first, second = (
        run.provenance.get("config", {}) | {"decide_for": run.provenance["decide_for"]}
        for run in (ours, theirs)
    )
    return changed_settings(first, second)


def changed_split(ours: Results, theirs: Results) -> list[str]:
    return [key for key in SPLIT_KEYS if ours.provenance[key] != theirs.provenance[key]]


def code_version(results: Results, dataset: str, method: str) -> str:
    return key_of(results.fit(dataset, method)["code"])
