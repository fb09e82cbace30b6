"""Write an experiment's per-fold files, from the scores of each of its data sets."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from ncem_bench.experiment.config.loading import default_config
from ncem_bench.experiment.plan.experiment import Plan
from ncem_bench.experiment.scoring.dataset import DatasetScores, score_dataset
from ncem_bench.experiment.scoring.freshness import forget_tables, note_tables
from ncem_bench.experiment.scoring.provenance import provenance_of
from ncem_bench.experiment.scoring.rows import conditional_columns
from ncem_bench.files import StrPath, write_json
from ncem_bench.report.files import write_table
from ncem_bench.report.loading import FINISHED, as_stored
from ncem_bench.report.writing import remove_derived_files
from ncem_bench.tasks import TASKS

_KEY = ["dataset", "method", "fold", "repeat"]
_COUNTS = ["fit_seconds", "unranked_rows", "params", "test_rows", "train_rows", "fit_key"]


def write_results(plan: Plan, made: dict[str, DatasetScores], stop_at_error: bool = False) -> None:
    """Replace the per-fold files, and delete what was derived from them. `made` has what jobs have scored already."""
    scores = {
        name: made.get(name) or score_dataset(plan.tables_of(name), plan.measures, stop_at_error)
        for name in plan.repeats
    }
    task = TASKS[plan.measures.task]
    if_empty = {
        "conditional": [*_KEY, *conditional_columns(task)],
        "labels": ["dataset", "method", "label", *task.column_figures],
    }

    def table(name: str) -> pd.DataFrame:
        rows = [row for found in scores.values() for row in found[name]]
        return pd.DataFrame(
            rows,
            columns=None if rows else if_empty.get(name, [*_KEY, *plan.measures.columns, *_COUNTS]),
        )

    folder, provenance = plan.results, provenance_of(plan, scores)
    remove_derived_files(folder)
    describe_datasets(plan)
    for name in ("variants", "conditions", "bootstrap"):
        (folder / f"{name}.csv").unlink(missing_ok=True)
    for name in (
        *plan.tables,
        "conditional",
        "labels",
        "status",
        *["bootstrap"] * (len(table("bootstrap")) > 0),
    ):
        write_table(folder / f"{name}.csv", as_stored(name, table(name), provenance))
    write_json(folder / "provenance.json", provenance)
    if table("status")["status"].isin(FINISHED).all():
        note_tables(plan, provenance["read"])


def describe_datasets(plan: Plan) -> None:
    """Write datasets.csv and audit.csv, for the data sets that could be read."""
    forget_tables(plan)
    ready, paper = [(data, facts) for data in plan.datasets if (facts := data.facts())], default_config()
    rows = [
        {
            "dataset": data.name,
            **facts.sizes,
            "family": data.definition.get("family", data.name),
            "paper_dataset": data.name in paper["datasets"]
            and data.definition == paper["dataset_definitions"][data.name],
        }
        for data, facts in ready
    ]
    write_table(plan.results / "datasets.csv", pd.DataFrame(rows))
    write_audit(plan.results / "audit.csv", {data.name: facts.findings for data, facts in ready})


def write_audit(path: StrPath, findings: Mapping[str, Sequence[Sequence[str]]]) -> None:
    rows = [(name, *finding) for name, found in findings.items() for finding in found]
    write_table(Path(path), pd.DataFrame(rows, columns=["dataset", "check", "severity", "detail"]))
