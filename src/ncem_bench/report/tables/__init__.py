"""The experiment's tables, as Markdown and LaTeX files."""

from dataclasses import replace
from pathlib import Path

from ncem_bench.files import write_text
from ncem_bench.report.compare import Comparison, load_comparison
from ncem_bench.report.files import remove_other_files
from ncem_bench.report.markup import Table, to_latex, to_markdown
from ncem_bench.report.tables import scores

_FORMATS = {".md": to_markdown, ".tex": to_latex}


def build_tables(comparison: Comparison) -> list[Table]:
    """Return every table that the results have data for."""
    notice = comparison.results.partial_notice
    tables = [table for module in (scores,) for table in module.tables(comparison)]
    return [replace(table, notes=[note for note in (notice, *table.notes) if note]) for table in tables]


def write_tables(folder: Path) -> None:
    """Write `folder`/tables, and delete the tables there that these results no longer have."""
    files = {
        table.name + suffix: render(table)
        for table in build_tables(load_comparison(folder))
        for suffix, render in _FORMATS.items()
    }
    for name, text in files.items():
        write_text(folder / "tables" / name, text)
    remove_other_files(folder / "tables", files, _FORMATS)
