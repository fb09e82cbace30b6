"""After a job has failed, Snakemake runs nothing that depends on it. This writes the results of the others."""

from pathlib import Path

from ncem_bench.experiment import gather, provenance
from ncem_bench.experiment.evaluate import evaluate_dataset
from ncem_bench.experiment.fits import Row
from ncem_bench.experiment.plan import Plan
from ncem_bench.files import sorted_keys
from ncem_bench.report.loading import FINISHED


def write_what_finished(plan: Plan, with_side_claims: bool, with_report: bool) -> list[Row]:
    """Return the rows of status.csv for the fits that did not finish."""
    folder = Path(plan.results)
    # With no stamp, the next run remakes every table, whatever the dates of these files.
    for stamp in folder.glob("parts/plan-*.json"):
        stamp.unlink()
    tables = {"folds": plan.fits} | ({"side_claims": plan.side_fits} if with_side_claims else {})
    parts = {
        table: [
            evaluate_dataset(data, [fit for fit in fits if fit.data is data], plan.folds, plan.scoring)
            for data in plan.datasets
        ]
        for table, fits in tables.items()
    }
    every_part = [part for table in parts.values() for part in table]
    gather.write_record(sorted_keys(provenance.describe_experiment(plan)), every_part, folder)
    for table in tables:
        gather.gather(parts[table], "folds", folder / f"{table}.csv")
    gather.gather(parts["folds"], "conditional", folder / "conditional.csv")
    ready = [data for data in plan.datasets if data.is_ready]
    descriptions = [provenance.describe_dataset(plan, data) for data in ready]
    gather.describe_datasets(ready, descriptions, folder)
    if with_report and any(part["folds"] for part in parts["folds"]):
        from ncem_bench.experiment.reporting import rebuild

        rebuild(folder)
    return [row for part in every_part for row in part["status"] if row["status"] not in FINISHED]
