"""Everything that is derived from a result folder's per-fold files."""

from pathlib import Path

from ncem_bench.replication.contents import add_replication
from ncem_bench.report.compare import load_comparison
from ncem_bench.report.contents import Report, build_report
from ncem_bench.report.page import write_page
from ncem_bench.report.writing import write_csv_files, write_figures, write_tables

WRITERS = {"csv": write_csv_files, "tables": write_tables, "figures": write_figures, "page": write_page}


def load_report(folder: Path) -> Report:
    return add_replication(build_report(load_comparison(folder)))


def rebuild(folder: Path, *parts: str) -> None:
    """Write some of the `WRITERS`' parts, or all of them."""
    report = load_report(folder)
    for part in parts or WRITERS:
        WRITERS[part](report, folder)
