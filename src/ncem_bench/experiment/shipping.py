"""From a method of an experiment to a predictor for new rows. `ncem train` and `results.train` both come here."""

import os
from contextlib import chdir
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import rankdata

from ncem_bench.data.dataset import Dataset, digest
from ncem_bench.data.splits.folds import joined_groups
from ncem_bench.data.splits.seen_rows import SeenRows
from ncem_bench.errors import InputError, suggest
from ncem_bench.experiment.calibrating import SetAside, calibrate, set_aside
from ncem_bench.experiment.config.checks import Config
from ncem_bench.experiment.config.task import check_task_of_method
from ncem_bench.experiment.config.variants import full_definition, source_methods
from ncem_bench.experiment.fitting.fit import fit
from ncem_bench.experiment.fitting.record import Record
from ncem_bench.experiment.fitting.view import View
from ncem_bench.experiment.plan.data import DataPlan, preprocessing_of
from ncem_bench.experiment.plan.experiment import Plan
from ncem_bench.experiment.plan.folds import FoldRows, Splits, copies_of, derive_seed, times_of
from ncem_bench.experiment.plan.label_size import check_sparse_labelling, needing_dense_labels
from ncem_bench.experiment.plan.labelling import Labelling
from ncem_bench.experiment.plan.measures import Measures
from ncem_bench.experiment.plan.methods import abilities_of_method, check_method, resolve_method
from ncem_bench.experiment.reference.recorded_config import config_of
from ncem_bench.experiment.running.console import showing_progress
from ncem_bench.experiment.running.fine_tuning import say_how_long
from ncem_bench.experiment.scoring.rows import scored_of, thresholds_of
from ncem_bench.experiment.store.predictions import working_folder
from ncem_bench.experiment.store.validity.rows import how_results_differ
from ncem_bench.importing import search_working_folder
from ncem_bench.label_matrix import count_positives, is_sparse
from ncem_bench.method_kinds import (
    BlendMethod,
    ImportedMethod,
    TrainedMethod,
    kind_of,
    members_of,
)
from ncem_bench.metrics.registry import Metric
from ncem_bench.predicting.decision import Decision
from ncem_bench.predicting.guarantees.targets import Targets
from ncem_bench.predicting.intervals import Intervals, ranges_of
from ncem_bench.predicting.measure import ThresholdsByMetric, measure
from ncem_bench.predicting.predictor import Predictor
from ncem_bench.predicting.thresholds import Thresholds
from ncem_bench.results.loading import load_results
from ncem_bench.results.results import Results
from ncem_bench.tasks import TASKS


def leaders(config: Config, dataset: str, targets: Targets) -> list[str]:
    """The `contenders` in the config's results, which must have been made with this very config."""
    folder = Path("results", config["name"])
    if not (folder / "folds.csv").exists():
        raise InputError(
            f"{folder} has no results to take the best method from. Run it first, or name a --method."
        )
    results = load_results(folder)
    if difference := how_results_differ(Plan(config), results, dataset):
        raise InputError(
            f"{folder} was made with {difference}, so its best method may not be the best for this config. "
            "Run the experiment again, or name a --method."
        )
    return contenders(results, dataset, folder, targets)


def contenders(results: Results, dataset: str, folder: Path, targets: Targets) -> list[str]:
    """The trainable method with the best rank on the data set, averaged over the metrics that all of them have.

    Those ranks have seen the rows that would calibrate a guarantee. So with one, all the methods are still in the race.
    """
    methods = [
        method
        for method in results.methods
        if (dataset, method) in results.pairs and kind_of(results.definition(method)) is not ImportedMethod
    ]

    def can_rank(metric: str) -> bool:
        return not any(np.isnan(results.per_fold(metric, dataset, method)).any() for method in methods)

    metrics = list(filter(can_rank, results.judged_metrics))
    if not methods or not metrics:
        raise InputError(
            f"{folder} has no trained method to rank on '{dataset}'. Run it again, or name a --method."
        )
    if targets.are_given:
        return methods
    return [methods[_best_ranked([results.average_ranks(metric, [dataset], methods) for metric in metrics])]]


def _best_ranked(ranks_by_metric: list[np.ndarray]) -> int:
    """The earlier metrics break a tie."""
    return int(np.lexsort([*ranks_by_metric[::-1], np.sum(ranks_by_metric, axis=0)])[0])


def check_trainable(config: Config, name: str) -> None:
    check_task_of_method(config, name, TASKS[config["task"]])
    definition = config["method_definitions"][name]
    if kind_of(definition) is ImportedMethod:
        raise InputError(
            f"'{name}' is another tool's scores, so it cannot be trained here. Name another --method."
        )
    for member in members_of(definition):
        check_trainable(config, member)
    check_method(config, name)


def _fit_with_sources(config: Config, name: str, view: View, fitted: dict[str, Record]) -> Record:
    """`fitted` has the records of this view so far, and gains the new ones."""
    if name in fitted:
        return fitted[name]
    sources = [_fit_with_sources(config, source, view, fitted) for source in source_methods(config, name)]
    method = resolve_method(config, name)
    if (
        is_sparse(view.Y)
        and isinstance(method, TrainedMethod)
        and not abilities_of_method(method).takes_sparse_labels
    ):
        raise needing_dense_labels(name, view.Y.shape)
    say_how_long([(name, method, view)])
    view = replace(view, threads=min(full_definition(config, name).get("threads", 1), os.cpu_count() or 1))
    with showing_progress():
        fitted[name] = fit(method, view, sources).or_raise()
    return fitted[name]


def rows_to_ship(
    data: Dataset, definition: dict[str, Any], seed: int, keep_split: bool
) -> tuple[FoldRows, int]:
    """All rows, or with `keep_split` those that an experiment trains on. Also returns the seed of the search."""
    copies, times = copies_of(data, definition), times_of(data, definition)
    if not keep_split:
        every = np.arange(data.Y.shape[0])
        rows = FoldRows(0, every, np.arange(0), joined_groups(data.groups, copies), times=times)
        return rows, derive_seed(seed, "train")
    if data.parts is None:
        raise InputError("--keep-split needs a data set with a `test_path`.")
    rows = replace(Splits.of(data, {}, copies, times).rows(0), test=np.arange(0))
    return rows, rows.search_seed(seed)


def view_to_ship(config: Config, data: Dataset, definition: dict[str, Any], keep_split: bool) -> View:
    """No condition is applied."""
    rows, seed = rows_to_ship(data, definition, config["seed"], keep_split)
    labelling = Labelling.of("", definition, None, config.get("clean_validation", False))
    if is_sparse(data.Y):
        check_sparse_labelling(labelling, data.Y.shape)
    return replace(View.of(data, rows, preprocessing_of(definition), seed, labelling), seed=seed)


class Shipped(NamedTuple):
    model: Predictor
    summary: str  # what was chosen, and how it did on the validation rows


def ship(
    config: Config, names: list[str], data: Dataset, view: View, aside: SetAside | None = None
) -> Shipped:
    """Of several methods, the best on the validation rows is kept. With `aside`, the view lacks those rows."""
    if aside:
        _check_methods_trust_labels(config, names)
    fitted: dict[str, Record] = {}
    records = [_fit_with_sources(config, name, view, fitted) for name in names]
    definitions = config.get("metric_definitions", {})
    measures = Measures.of(
        config, {each: definitions[each] for each in config["metrics"] if each in definitions}
    )
    measures = measures.for_outputs(data.Y.shape[1])
    best = _best_on_validation(records, view, measures)
    name, record = names[best], records[best]
    decision: Decision
    if aside:
        decision, cost = calibrate(record, view, data, aside)
    else:
        decision = _decision(record, view, measures, data, name)
    model = replace(
        record.model,
        method=name,
        decision=decision,
        metrics=measures.metrics,
        metric_definitions=measures.definitions,
        seen=SeenRows.of(data, aside.seen_rows if aside else view.rows.train),
    )
    lines = [f"The best on the validation rows is {name}."] if len(names) > 1 else []
    choices = _choices(config, name, record)
    if aside:
        # The validation rows have their scores from other fits, for which the thresholds were not certified.
        lines += [choices, *_validation_lines(record, view, measures, {}), decision.describe(), cost]
    else:
        thresholds = dict.fromkeys(measures.rules, model.threshold) if measures.rules else {}
        lines.append(f"{choices} {decision.describe()}".rstrip())
        lines += _validation_lines(record, view, measures, thresholds)
    return Shipped(model, "\n".join(lines))


def _check_methods_trust_labels(config: Config, names: list[str]) -> None:
    for name in names:
        supervision = config["method_definitions"][name].get("params", {}).get("supervision", "complete")
        if supervision != "complete":
            raise InputError(
                f"A guarantee needs true and complete labels, but '{name}' is told that their `supervision` is "
                f"{supervision}. Remove that, or --recall and --precision."
            )
        _check_methods_trust_labels(config, source_methods(config, name))


def _best_on_validation(records: list[Record], view: View, measures: Measures) -> int:
    """By the mean rank, on the validation rows and over the metrics that all of them have."""
    if len(records) == 1:
        return 0
    rows = reduce(np.intersect1d, [record.validation_rows for record in records])
    metrics = {name: measures.columns[name] for name in measures.metrics}
    values = [
        _measured(record, view, rows, thresholds_of(record, view, measures), metrics) for record in records
    ]
    ranks = []
    for name, metric in metrics.items():
        of_methods = np.array([each[name] for each in values], float)
        if not np.isnan(of_methods).any():
            ranks.append(rankdata(-metric.gain(of_methods)))
    if not ranks:
        raise InputError("No metric can rank all the methods on the validation rows. Name a --method.")
    return _best_ranked(ranks)


def _measured(
    record: Record, view: View, rows: np.ndarray, thresholds: ThresholdsByMetric, metrics: dict[str, Metric]
) -> dict[str, float | None]:
    """On these of its validation rows."""
    scores = record.validation_scores[np.isin(record.validation_rows, rows)]
    Y, Y_train = view.validation_labels_of(rows), view.labels_of(view.rows.trained)
    return measure([scored_of(replace(record, scores=scores), Y, Y_train, thresholds)], metrics)


def _decision(record: Record, view: View, measures: Measures, data: Dataset, name: str) -> Decision:
    if "intervals" in view.task.offers:
        truth, Y_train = view.validation_labels_of(record.validation_rows), view.labels_of(view.rows.trained)
        intervals = Intervals.of(truth, record.validation_scores, record.validation_spreads, Y_train)
        return replace(intervals, feature_ranges=ranges_of(data.X[view.rows.trained]))
    # The experiment may have a rule for each metric, but a model gives one answer.
    rule = measures.shipped_rule
    thresholds = thresholds_of(record, view, replace(measures, decide_for=rule))
    if not thresholds:
        raise InputError(
            f"'{name}' gives no probabilities, so `decide_for: half` cannot cut its scores. Choose a metric."
        )
    Y_train = view.labels_of(view.rows.trained)
    return Thresholds(thresholds["micro_f1"], rule, count_positives(Y_train, 0), Y_train.shape[0])


def _choices(config: Config, name: str, record: Record) -> str:
    chosen = record.chosen
    if kind_of(config["method_definitions"][name]) is BlendMethod:
        chosen = {member: round(weight, 3) for member, weight in record.params["weights"].items()}
    return f"Chose {chosen or 'the defaults'}."


def _validation_lines(
    record: Record, view: View, measures: Measures, thresholds: ThresholdsByMetric
) -> list[str]:
    shown = {
        name: metric
        for name, metric in measures.columns.items()
        if name in measures.metrics or name == measures.decide_for
    }
    values = _measured(record, view, record.validation_rows, thresholds, shown)
    lines = [f"  {metric:<20} {value:#.4g}" for metric, value in values.items() if value is not None]
    if lines:
        n_rows = len(record.validation_rows)
        lines.insert(0, f"Scores on the {n_rows} validation rows, which are optimistic after those choices:")
    if view.labelling.has_noisy_validation:
        lines.append("They are taken against the imperfect labels, and so say little of the true ones.")
    return lines


def named_dataset(results: Results, name: str | None) -> str:
    """An experiment's only data set need not be named."""
    if name is None and len(results.datasets) == 1:
        return results.datasets[0]
    if name is None or name not in results.datasets:
        raise InputError(
            f"Name one of the experiment's data sets as `dataset`. {suggest(name, results.datasets)}"
        )
    return name


def train_from_results(
    folder: Path, method: str, dataset: str | None, keep_split: bool, targets: Targets
) -> Predictor:
    """Train a method as the run in this folder defined it."""
    results = load_results(folder)
    dataset = named_dataset(results, dataset)
    config = config_of(results.provenance)
    is_leader_wanted = method == "best" and method not in results.methods
    if not is_leader_wanted and method not in config["method_definitions"]:
        raise InputError(
            f"The experiment has no method '{method}'. {suggest(method, ['best', *results.methods])}"
        )
    names = contenders(results, dataset, folder, targets) if is_leader_wanted else [method]
    with chdir(working_folder(folder)):
        search_working_folder()
        for name in names:
            check_trainable(config, name)
        plan = DataPlan.of(dataset, results.provenance | {"mirror": os.environ.get("NCEM_MIRROR")})
        data = plan.load()
        if is_leader_wanted and digest(data) != results.provenance["checksums"][dataset]:
            raise InputError(
                f"'{dataset}' has changed since the run, so the best method then may not be the best now. "
                "Run the experiment again, or name a method."
            )
        view, aside = view_to_ship(config, data, plan.definition, keep_split), None
        if targets.are_given:
            view, aside = set_aside(view, data, plan.definition, targets)
        return ship(config, names, data, view, aside).model
