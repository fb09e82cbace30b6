"""Win, tie and loss counts, and the tests across data sets."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from ncem_bench.report.analysis.across_datasets import FEWEST_FOR_FRIEDMAN, UNITS, distinct_units
from ncem_bench.report.analysis.bayes import PROBABILITIES, bayesian_tests
from ncem_bench.report.analysis.compare import Comparison
from ncem_bench.report.analysis.paired import ONE_FOLD, UNTESTED
from ncem_bench.report.analysis.within_datasets import F_TEST
from ncem_bench.report.tables.formats.markup import MISSING, Cell, Row, Table, marked, number, p_value
from ncem_bench.report.tables.notes import metric_titles, omissions
from ncem_bench.words import counted

_PAIRWISE_COLUMNS = (
    ("Nemenyi", "nemenyi", ""),
    ("Wilcoxon", "wilcoxon", ""),
    ("Wilcoxon, Holm", "wilcoxon", "_holm"),
)


def win_tables(comparison: Comparison) -> Iterator[Table]:
    results = comparison.results
    if len(results.methods) == 1 or not results.judged_metrics:
        return
    if results.control:
        yield against_the_rest(comparison, results.control, "wins_control")
    elif best := best_overall(comparison):
        yield against_the_rest(comparison, best, "wins_best")


def f_test_tables(comparison: Comparison) -> Iterator[Table]:
    """For a design of five repeats of two folds: its own test, beside the one behind the marks."""
    results = comparison.results
    subject = results.control or best_overall(comparison)
    if not subject or f"p{F_TEST}" not in comparison.ttests:
        return
    tests = comparison.ttests
    tests = tests[tests["opponent"] == subject].dropna(subset=f"p{F_TEST}")
    cells = {}
    for test in tests.to_dict("records"):
        cell = marked(
            p_value(test[f"p{F_TEST}"]), test[f"outcome{F_TEST}"], f"({p_value(test['p_corrected'])})"
        )
        cells[test["metric"], test["dataset"], test["method"]] = cell
    others = [method for method in results.methods if method != subject]
    rows: list[Row] = []
    for metric, dataset in dict.fromkeys(zip(tests["metric"], tests["dataset"], strict=True)):
        row = [cells.get((metric, dataset, method), MISSING) for method in others]
        rows.append([results.metric(metric).title, results.dataset_title(dataset), *row])
    notes = [
        "p-values of Alpaydin's combined 5x2cv F test and, in brackets, of the Nadeau-Bengio corrected t-test, which "
        "every other table uses.",
        f"• significantly worse than {results.title(subject)}, ◦ significantly better, by the F test at the "
        f"{100 * results.alpha:g}% level.",
    ]
    header = ["Metric", "Data set", *map(results.title, others)]
    title = f"Each other method against {results.title(subject)}, by the 5x2cv F test"
    if rows:
        yield Table("f_test", title, header, rows, notes, text_columns=2, sources=("ttests",))


def across_tables(comparison: Comparison) -> Iterator[Table]:
    tests = comparison.across_datasets
    tested = tests[tests["outcome"] != UNTESTED]
    if (tested["test"] == "friedman").any():
        yield _friedman(comparison)
    for metric in tested["metric"].unique():
        yield _leader_across_datasets(comparison, metric)


def bayes_tables(comparison: Comparison) -> Iterator[Table]:
    """The test across the data sets, or that on the only one."""
    results = comparison.results
    subject = results.control or best_overall(comparison)
    if not subject:
        return
    if len(results.datasets) > 1:
        dataset, where = "", f"across {len(results.datasets)} data sets"
    else:
        dataset, where = results.datasets[0], f"on {results.dataset_title(results.datasets[0])}"
    tests = bayesian_tests(results, only=subject)
    tests = tests[(tests["method"] == subject) & (tests["dataset"] == dataset)]
    if tests.empty:
        return

    cells = {
        (test["metric"], test["opponent"]): _probabilities(test, results.alpha)
        for test in tests.to_dict("records")
    }
    rows: list[Row] = []
    for opponent in results.methods:
        if opponent != subject:
            row = [cells.get((metric, opponent), MISSING) for metric in results.judged_metrics]
            rows.append([results.title(opponent), *row])
    footer = ["Counts as no difference", *(str(results.rope(metric)) for metric in results.judged_metrics)]
    notes = [
        f"The probabilities that {results.title(subject)} is better / practically equivalent / worse, from the "
        f"Bayesian {tests['test'].iloc[0]} {where}."
    ]
    if 1 < len(results.datasets) < FEWEST_FOR_FRIEDMAN:
        notes.append("With so few data sets they are rough, so see bayes.csv for each.")
    header = ["Opponent", *metric_titles(results, results.judged_metrics)]
    title = f"{results.title(subject)} against each other method, in probabilities"
    yield Table(
        "bayes",
        title,
        header,
        rows,
        [*notes, *omissions(results)],
        [footer],
        supplementary=True,
        sources=("bayes",),
    )


def _probabilities(test: dict[Any, Any], alpha: float) -> Cell:
    text = " / ".join(number(test[column], 2) for column in PROBABILITIES)
    if test["p_better"] > 1 - alpha:
        return Cell(text, tone="better")
    if test["p_worse"] > 1 - alpha:
        return Cell(text, tone="worse")
    return Cell(text)


def best_overall(comparison: Comparison) -> str | None:
    """The best mean of the average ranks, over the metrics that rank every method."""
    results = comparison.results
    ranks = comparison.ranks.pivot(index="method", columns="metric", values="average_rank")
    ranks = ranks.loc[results.complete_methods, results.judged_metrics].dropna(axis="columns")
    return None if ranks.empty else ranks.mean(axis="columns").idxmin()


def against_the_rest(
    comparison: Comparison,
    method: str,
    name: str,
    corrected: bool = True,
    details: Mapping[tuple[str, str], str] | None = None,
) -> Table:
    """`details` adds to the cell of a metric and an opponent."""
    results = comparison.results
    test = "_corrected" if corrected else ""
    details = details or {}
    rows: list[Row] = []
    for opponent in results.methods:
        if opponent == method:
            continue
        cells = []
        for metric in results.judged_metrics:
            record = comparison.record(metric, method, opponent, test)
            cells.append(Cell(record or MISSING, details.get((metric, opponent), "")))
        rows.append([results.title(opponent), *cells])
    note = (
        f"The number of data sets on which {results.title(method)} is significantly better / tied / significantly "
        f"worse, by {results.test_wording(corrected)}."
    )
    notes = [note if results.can_be_tested else f"Withheld: {ONE_FOLD}.", *omissions(results)]
    header = ["Opponent", *metric_titles(results, results.judged_metrics)]
    title = f"{results.title(method)} against each other method"
    if not corrected:
        title += ", by the plain test"
    return Table(name, title, header, rows, notes, sources=("wins",))


def _friedman(comparison: Comparison) -> Table:
    results = comparison.results
    tests = comparison.across_datasets
    tests = tests[(tests["test"] == "friedman") & tests["over"].isin(distinct_units(results))]
    findings = {"differ": "methods differ", "tie": "no difference shown"}
    rows = []
    for test in tests.itertuples():
        why_withheld = test.note.partition(":")[0]
        finding = findings.get(test.outcome, why_withheld)
        figures = [number(test.statistic, 1), p_value(test.p), number(test.critical_difference, 2)]
        rows.append([results.metric(test.metric).title, f"{UNITS[test.over]} ({test.n})", finding, *figures])
    notes = [
        f"Nemenyi's test separates two methods at the {100 * results.alpha:g}% level if their average ranks "
        "differ by more than the critical difference.",
        "A family counts once, with the mean over its data sets."
        if "families" in distinct_units(results)
        else "",
        *_withheld(tests),
        *omissions(results),
    ]
    header = ["Metric", "Over", "Finding", "Chi-square", "p", "Critical difference"]
    return Table(
        "friedman",
        "Friedman's test",
        header,
        rows,
        notes,
        text_columns=3,
        supplementary=True,
        sources=("across_datasets",),
    )


def _leader_across_datasets(comparison: Comparison, metric: str) -> Table:
    results = comparison.results
    ranked = list(comparison.ranking(metric).index)
    leader = str(results.control if results.control in ranked else ranked[0])
    opponents = [method for method in ranked if method != leader]
    header = ["Opponent"]
    columns = []
    withheld = []
    for over in distinct_units(results):
        for label, test, suffix in _PAIRWISE_COLUMNS:
            tests = comparison.across(metric, over, test)
            tests = tests[tests["opponent"] == leader].set_index("method").loc[opponents]
            header.append(label if over == "datasets" else f"Families: {label}")
            judged = zip(tests[f"p{suffix}"], tests[f"outcome{suffix}"], strict=True)
            columns.append([marked(p_value(p), outcome) for p, outcome in judged])
            withheld += _withheld(tests[tests[f"outcome{suffix}"] == UNTESTED])
    rows = [[results.title(opponent), *cells] for opponent, *cells in zip(opponents, *columns, strict=True)]
    notes = [
        f"p-values. • significantly worse than {results.title(leader)}, ◦ significantly better.",
        "Nemenyi's test and Holm's adjustment allow for all pairs of methods; plain Wilcoxon does not.",
        *withheld,
        *results.scores(metric).omissions,
    ]
    title = f"{results.metric(metric).title}: {results.title(leader)} against the rest, over "
    title += counted(len(results.scores(metric).datasets), "data set")
    return Table(
        f"across_{metric}",
        title,
        header,
        rows,
        list(dict.fromkeys(notes)),
        supplementary=True,
        sources=("across_datasets",),
    )


def _withheld(tests: pd.DataFrame) -> list[str]:
    return [f"Withheld: {reason}." for reason in tests["note"].unique() if reason]
