"""After a job has failed, Snakemake runs nothing that depends on it. This writes the results of the others."""

from pathlib import Path

from ncem_bench.experiment import gather, provenance
from ncem_bench.experiment.evaluate import evaluate_dataset
from ncem_bench.experiment.fits import Row
from ncem_bench.experiment.plan import Plan
from ncem_bench.files import sorted_keys
from ncem_bench.report.loading import FINISHED


def write_what_finished(plan: Plan, tables: list[str], with_report: bool) -> list[Row]:
    """Return the rows of status.csv for the fits that did not finish."""
    folder = Path(plan.results)
    # With no stamp, the next run remakes every table, whatever the dates of these files.
    for stamp in folder.glob("parts/plan-*.json"):
        stamp.unlink()
    parts = {
        table: [evaluate_dataset(data, plan.fits_on(data, table), plan.scoring) for data in plan.datasets]
        for table in tables
    }
    gather.write_results(sorted_keys(provenance.describe_experiment(plan)), parts, folder)
    read = {part["dataset"] for part in parts["folds"] if "checksum" in part}
    ready = [data for data in plan.datasets if data.name in read]
    gather.describe_datasets(ready, [provenance.describe_dataset(plan, data) for data in ready], folder)
    if with_report and any(part["folds"] for part in parts["folds"]):
        from ncem_bench.experiment.reporting import rebuild

        rebuild(folder)
    return [
        row
        for table in parts.values()
        for part in table
        for row in part["status"]
        if row["status"] not in FINISHED
    ]
