"""Whether the per-fold files in an experiment's folder are what scoring would write now."""

from pathlib import Path

from ncem_bench.experiment.plan.experiment import Plan
from ncem_bench.experiment.plan.sources import changed_file, our_source
from ncem_bench.experiment.store.lookup import get
from ncem_bench.files import key_of, read_json, write_json


def per_fold_files(plan: Plan) -> list[Path]:
    """Those that every experiment has."""
    tables = ("folds", "conditional", "labels", "status", "datasets", "audit")
    return [*(plan.results / f"{name}.csv" for name in tables), plan.results / "provenance.json"]


def are_current(plan: Plan) -> bool:
    tables = (plan.results / f"{name}.csv" for name in plan.tables)
    if not all(path.exists() for path in (_note(plan), *tables, *per_fold_files(plan))):
        return False
    note = read_json(_note(plan))
    return note["state"] == _state(plan) and not changed_file(note["read"])


def note_tables(plan: Plan, read: dict[str, str]) -> None:
    """`read` has the hashes of the files that the user's metrics read."""
    write_json(_note(plan), {"state": _state(plan), "read": read})


def forget_tables(plan: Plan) -> None:
    _note(plan).unlink(missing_ok=True)


def _note(plan: Plan) -> Path:
    return plan.results / ".scored.json"


def _state(plan: Plan) -> str:
    fits = {
        name: [
            fit.reused and fit.reused.rows,
            *((each.id, each.created) for each in (get(fit, fold) for fold in fit.data.folds)),
        ]
        for name, fit in plan.fits.items()
    }
    config = {key: value for key, value in plan.config.items() if key != "folds_per_job"}
    code = our_source("data", "metrics", "model_selection", "tasks", "experiment")
    return key_of([config, list(plan.tables), plan.measures.definitions, fits, code])
