"""What the paper adds to an experiment's report."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from ncem_bench.replication import heat_map, letter, pretraining, tables, tie_rules
from ncem_bench.replication.verdicts import is_about_the_paper, is_whole_benchmark, published, replicate
from ncem_bench.report.compare import Comparison
from ncem_bench.report.contents import Report, Section
from ncem_bench.report.markup import Table
from ncem_bench.report.results import Results
from ncem_bench.report.tables.significance import best_overall, tables_of_one_method

_PAPER_ALPHA = 0.05
_FEATURED = ("ncem", "crbm")
_COUNTERPARTS = {
    "wins_crbm": "I",
    "datasets": "II",
    "ranking_loss": "III",
    "coverage": "IV",
    "average_precision": "V",
    "micro_f1": "VI",
    "micro_f1_at_half": "VI",
    "wins_ncem": "VII",
}
_FOOTER = (
    "Figures and table numbers said to be the paper's are from How Jing and Shou-De Lin, Neural Conditional "
    "Energy Models for Multi-Label Classification. Every other number is computed from the per-fold CSV files "
    "of this experiment."
)


def add_replication(report: Report) -> Report:
    """The paper's table numbers are named only if the experiment repeats some of its cells."""
    comparison, results = report.comparison, report.comparison.results
    cells = report.csv_files["replication"] = replicate(results)
    side_claims, wins = report.section("side_claims"), report.section("wins")
    side_claims.tables = letter.without_verdicts(results, side_claims.tables)
    side_claims.tables += tie_rules.tables(results)
    side_claims.charts += pretraining.charts(results)
    if not is_about_the_paper(results):
        return report
    section = Section(
        "replication",
        "Replication",
        "This run against the figures printed in the paper.",
        [*tables.tables(results, cells)] if len(cells) else [],
        [*heat_map.charts(results, cells)],
        _count_verdicts(cells),
    )
    report.sections.insert(report.sections.index(report.section("conditional")), section)
    if best_overall(comparison) in _FEATURED:
        wins.tables = [table for table in wins.tables if not table.name.startswith("wins_best")]
    wins.tables += _featured_wins(comparison)
    if section.tables:
        report.footer = _FOOTER
    for each in report.sections if len(cells) else []:
        each.tables = list(map(_with_counterpart, each.tables))
    return report


def _with_counterpart(table: Table) -> Table:
    number = _COUNTERPARTS.get(table.name)
    return replace(table, aside=f"the paper's Table {number}") if number else table


def _count_verdicts(cells: pd.DataFrame) -> str:
    better, matches, worse = (
        int((cells["verdict"] == word).sum()) for word in ("better", "matches", "worse")
    )
    sentence = (
        f"Of the {len(cells)} published figures that this run repeats, {matches} match, "
        f"{better} came out better and {worse} worse."
    )
    return sentence if len(cells) else ""


def _featured_wins(comparison: Comparison) -> Iterator[Table]:
    note = "The paper's counts are in brackets. It does not state its threshold rule for micro-F1."
    for method in (name for name in _FEATURED if name in comparison.results.methods):
        in_paper = _published_records(comparison.results, method)
        for table in tables_of_one_method(comparison, method, f"wins_{method}", in_paper):
            yield (
                replace(table, notes=[*table.notes, note]) if in_paper and not table.supplementary else table
            )


def _published_records(results: Results, method: str) -> dict[tuple[str, str], str]:
    if not is_whole_benchmark(results) or results.alpha != _PAPER_ALPHA:
        return {}
    return {
        (row.metric, row.opponent): f"({row.wins} / {row.ties} / {row.losses})"
        for row in published("wins").itertuples()
        if row.method == method
        and all(results.definition(name).get("paper_method") for name in (method, row.opponent))
    }
