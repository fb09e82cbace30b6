"""The experiment's tables, as Markdown and LaTeX files."""

from dataclasses import replace
from itertools import chain
from pathlib import Path

from ncem_bench.files import write_text
from ncem_bench.report.compare import Comparison, load_comparison
from ncem_bench.report.files import remove_other_files
from ncem_bench.report.markup import Table, to_latex, to_markdown
from ncem_bench.report.tables import (
    conditional,
    letter,
    replication,
    scores,
    settings,
    side_claims,
    significance,
)

_FORMATS = {".md": to_markdown, ".tex": to_latex}
_TOPICS = {
    "datasets": scores.dataset_tables,
    "ranks": scores.rank_tables,
    "scores": scores.mean_tables,
    "wins": significance.win_tables,
    "across": significance.across_tables,
    "replication": replication.tables,
    "conditional": conditional.tables,
    "side_claims": lambda comparison: chain(side_claims.tables(comparison), letter.tables(comparison)),
    "settings": settings.tables,
}


def build_tables(comparison: Comparison) -> dict[str, list[Table]]:
    """Return, by topic, every table that the results have data for."""
    caution = comparison.results.caution
    return {
        topic: [
            replace(table, notes=list(filter(None, [caution, *table.notes]))) for table in build(comparison)
        ]
        for topic, build in _TOPICS.items()
    }


def write_tables(folder: Path) -> None:
    """Write `folder`/tables, and delete the tables there that these results no longer have."""
    files = {
        table.name + suffix: render(table)
        for tables in build_tables(load_comparison(folder)).values()
        for table in tables
        for suffix, render in _FORMATS.items()
    }
    for name, text in files.items():
        write_text(folder / "tables" / name, text)
    remove_other_files(folder / "tables", files, _FORMATS)
