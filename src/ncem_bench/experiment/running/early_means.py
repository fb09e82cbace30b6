"""What can be shown of one data set while the others are still in training."""

import math
from dataclasses import replace

import pandas as pd

from ncem_bench.experiment.config.built_ins import is_paper_dataset, is_paper_method
from ncem_bench.experiment.plan.experiment import Plan
from ncem_bench.experiment.scoring.dataset import DatasetScores
from ncem_bench.replication.verdicts import compared_column, published
from ncem_bench.report.tables.formats.markup import Cell, Row, Table, metric_value
from ncem_bench.report.text.maths import maths_in
from ncem_bench.results.files import write_table
from ncem_bench.results.results import searches_note
from ncem_bench.words import counted

UNFINISHED_SCORES = "scores.csv"


def table_of_means(plan: Plan, dataset: str, scores: DatasetScores) -> Table:
    """A method that lacks a fold has no mean, here as in the report."""
    metrics = plan.measures.metrics
    n_runs = sum(len(data.folds) for data in plan.repeats[dataset])
    in_paper = _published_means(plan, dataset)
    rows: list[Row] = []
    for method in plan.config["methods"]:
        folds = [row for row in scores["folds"] if row["method"] == method]
        cells = []
        for metric in metrics:
            values = [row[metric] for row in folds if row.get(metric) is not None]
            mean = sum(values) / n_runs if len(values) == n_runs else math.nan
            beside = f"({in_paper[method, metric]:.3f})" if (method, metric) in in_paper else ""
            cells.append(Cell(metric_value(plan.measures.columns[metric], mean), beside))
        rows.append([plan.config["method_definitions"][method].get("title", method), *cells])
    header = ["Method", *(plan.measures.columns[metric].title for metric in metrics)]
    maths = maths_in([*header, *(str(row[0]) for row in rows)])
    table = Table(dataset, f"{dataset}: means over {counted(n_runs, 'fold')}", header, rows, maths=maths)
    notes = [searches_note(plan.config.get("settings_from"))]
    if in_paper:
        notes.insert(0, "The paper's means over ten folds are in brackets.")
    return replace(table, notes=[" ".join(notes).strip()] if any(notes) else [])


def _published_means(plan: Plan, dataset: str) -> dict[tuple[str, str], float]:
    """By the method, and by our metric that corresponds to the paper's."""
    if not is_paper_dataset(dataset, plan.repeats[dataset][0].definition):
        return {}
    methods = [name for name in plan.config["methods"] if is_paper_method(name, plan.methods[name])]
    return {
        (cell.method, compared_column(cell.metric, cell.method)): cell.mean
        for cell in published("scores").itertuples()
        if cell.dataset == dataset and cell.method in methods
    }


def write_scores_so_far(plan: Plan, scores: dict[str, DatasetScores]) -> None:
    """The rows that folds.csv will have for these data sets, after a column that says what they are."""
    table = pd.DataFrame([row for found in scores.values() for row in found["folds"]])
    table.insert(0, "note", f"Part of an unfinished run: {len(scores)} of {len(plan.repeats)} data sets.")
    write_table(plan.unfinished / UNFINISHED_SCORES, table)
