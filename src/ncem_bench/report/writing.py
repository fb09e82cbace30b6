"""Write a report's CSV files, tables and figures into its folder."""

from pathlib import Path

from ncem_bench.files import atomic_path, write_text
from ncem_bench.report.bayes import bayesian_tests
from ncem_bench.report.contents import Report
from ncem_bench.report.figures.style import render
from ncem_bench.report.files import remove_other_files, write_table
from ncem_bench.report.latex import to_latex
from ncem_bench.report.markup import to_markdown

_TABLE_FORMATS = {".md": to_markdown, ".tex": to_latex}
_FIGURE_FORMATS = ("png", "pdf")


def write_csv_files(report: Report, folder: Path) -> None:
    results = report.comparison.results
    counts = {dataset: len(results.design(dataset).folds) for dataset in results.datasets}
    # The Bayesian tests of all pairs take seconds, and only this file needs them.
    for name, table in (report.csv_files | {"bayes": bayesian_tests(results)}).items():
        folds = [counts.get(each, max(counts.values())) for each in table.get("dataset", [""] * len(table))]
        write_table(folder / f"{name}.csv", table.assign(folds=folds, partial=results.partial))


def write_tables(report: Report, folder: Path) -> None:
    """Write `folder`/tables, and delete the tables there that these results no longer have."""
    files = {
        table.name + suffix: markup(table)
        for table in report.tables
        for suffix, markup in _TABLE_FORMATS.items()
    }
    for name, text in files.items():
        write_text(folder / "tables" / name, text)
    remove_other_files(folder / "tables", files, _TABLE_FORMATS)


def write_figures(report: Report, folder: Path) -> None:
    """Write `folder`/figures, and delete the figures there that these results no longer have."""
    results, target = report.comparison.results, folder / "figures"
    target.mkdir(exist_ok=True)
    written = []
    for chart in report.charts:
        for extension, image in render(chart, _FIGURE_FORMATS, results.caution, results.maths).items():
            written.append(f"{chart.name}.{extension}")
            with atomic_path(target / written[-1]) as partial:
                partial.write_bytes(image)
    remove_other_files(target, written, [f".{extension}" for extension in _FIGURE_FORMATS])
