"""What must be the same for the rows of two runs to mean the same."""

from typing import Any

from ncem_bench.report.results import Results

SPLIT_KEYS = ("seed", "folds", "split")
# These say what a thing is called or where it came from, and change no score.
_NO_EFFECT_ON_SCORES = ("title", "description", "family", "mirror")


def changed_settings(ours: dict[str, Any], theirs: dict[str, Any]) -> list[str]:
    """Return the keys of two definitions or configs whose difference may change a score."""
    keys = sorted({*ours, *theirs} - set(_NO_EFFECT_ON_SCORES))
    return [key for key in keys if ours.get(key) != theirs.get(key)]


def changed_config(ours: Results, theirs: Results) -> list[str]:
    return changed_settings(ours.provenance.get("config", {}), theirs.provenance.get("config", {}))


def changed_split(ours: Results, theirs: Results) -> list[str]:
    return [key for key in SPLIT_KEYS if ours.provenance[key] != theirs.provenance[key]]


def code_version(results: Results, dataset: str, method: str) -> str | None:
    return (results.runs[dataset]["code"] or {}).get(method)
