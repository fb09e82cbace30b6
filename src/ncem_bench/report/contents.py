"""What a report holds, before any of it is written. Other packages may add to it."""

from dataclasses import dataclass, field, replace

import pandas as pd

from ncem_bench.report.compare import Comparison
from ncem_bench.report.figures import conditional as conditional_figures
from ncem_bench.report.figures import critical_difference, sweeps
from ncem_bench.report.figures import scores as score_figures
from ncem_bench.report.figures.style import Chart
from ncem_bench.report.markup import Table
from ncem_bench.report.tables import (
    conditional,
    leaderboard,
    scores,
    settings,
    side_claims,
    significance,
    variants,
)


@dataclass
class Section:
    """A section of the page. Its `highlight` is repeated in the summary at the top."""

    topic: str
    heading: str
    introduction: str
    tables: list[Table] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    highlight: str = ""


@dataclass
class Report:
    comparison: Comparison
    csv_files: dict[str, pd.DataFrame]
    sections: list[Section]
    footer: str = "Every number here is computed from the per-fold CSV files of this experiment."

    def section(self, topic: str) -> Section:
        return next(section for section in self.sections if section.topic == topic)

    @property
    def tables(self) -> list[Table]:
        """Every table, with the warnings that must travel with it."""
        results = self.comparison.results
        return [
            replace(
                table,
                maths=results.maths,
                notes=list(
                    dict.fromkeys(filter(None, [results.caution, *table.notes, results.mixed_versions]))
                ),
            )
            for section in self.sections
            for table in section.tables
        ]

    @property
    def charts(self) -> list[Chart]:
        return [chart for section in self.sections for chart in section.charts]


def build_report(comparison: Comparison) -> Report:
    """Every table and chart that the results have data for, in the page's order."""
    sections = [
        Section(
            "leaderboard",
            "Leaderboard",
            "How good each method is, and what it costs.",
            [*leaderboard.tables(comparison)],
            [*score_figures.time_charts(comparison)],
        ),
        Section(
            "ranks",
            "Ranks",
            "Methods are ranked on each data set by their mean, and the ranks are averaged.",
            [*scores.rank_tables(comparison)],
            [*critical_difference.charts(comparison)],
        ),
        Section(
            "scores",
            "Scores",
            "Every method is scored on the same test folds.",
            [*scores.mean_tables(comparison)],
        ),
        Section(
            "wins",
            "Wins and losses",
            "Paired tests within each data set, counted over the data sets.",
            [*significance.win_tables(comparison), *significance.bayes_tables(comparison)],
        ),
        Section(
            "across",
            "Across data sets",
            "Tests that take each data set as one observation.",
            [*significance.across_tables(comparison)],
        ),
        Section(
            "variants",
            "Ablations and sweeps",
            "What each part or parameter of a method contributes. Variants enter no ranking.",
            [*variants.tables(comparison.results)],
            [*sweeps.charts(comparison.results)],
        ),
        Section(
            "conditional",
            "Known labels",
            "Can a model infer some labels of a row from the others?",
            [*conditional.tables(comparison)],
            [*conditional_figures.charts(comparison)],
        ),
        Section(
            "side_claims",
            "Further variants",
            "Variants that change one thing about a method. They enter no ranking.",
            [*side_claims.tables(comparison)],
        ),
        Section(
            "settings",
            "Hyper-parameters",
            "What each search chose, on validation rows inside the training fold.",
            [*settings.tables(comparison), *settings.blend_tables(comparison)],
        ),
        Section(
            "datasets", "Data", "The data sets as the methods saw them.", [*scores.dataset_tables(comparison)]
        ),
    ]
    return Report(comparison, comparison.tables, sections)
