"""Everything that is derived from a result folder's per-fold files."""

from pathlib import Path

from ncem_bench.errors import InputError
from ncem_bench.replication.contents import add_replication
from ncem_bench.report.compare import load_comparison
from ncem_bench.report.contents import Report, build_report
from ncem_bench.report.files import read_table
from ncem_bench.report.page import write_page
from ncem_bench.report.writing import write_csv_files, write_figures, write_tables

WRITERS = {"csv": write_csv_files, "tables": write_tables, "figures": write_figures, "page": write_page}


def load_report(folder: Path) -> Report:
    if (folder / "folds.csv").exists() and read_table(folder / "folds.csv").empty:
        raise InputError(f"No fit has finished, so there is nothing to report. See {folder / 'status.csv'}.")
    return add_replication(build_report(load_comparison(folder)))


def rebuild(folder: Path, *outputs: str) -> None:
    """Run some of the `WRITERS`, or all of them."""
    report = load_report(folder)
    for output in outputs or WRITERS:
        WRITERS[output](report, folder)
