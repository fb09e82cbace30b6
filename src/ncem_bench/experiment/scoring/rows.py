"""From a record's predictions to its row of folds.csv."""

import json
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ncem_bench.experiment.fitting.record import Record
from ncem_bench.experiment.fitting.view import View
from ncem_bench.experiment.plan.measures import Measures
from ncem_bench.metrics import pooled_aupr, unranked_rows
from ncem_bench.metrics.registry import Metric
from ncem_bench.model_selection.decision_rules import choose_threshold

Thresholds = dict[str, float | np.ndarray]  # by the name of each metric of labels

_COPIED = ("train_rows", "dropped_rows", "fit_seconds", "fit_cpu_seconds", "predict_seconds", "peak_mb")


def threshold_rule(record: Record, measures: Measures) -> str:
    """tuned, given, half, or none: 0.5 means nothing for scores that are not probabilities."""
    how = (
        "half"
        if measures.decide_for == "half" and record.threshold_rule != "given"
        else record.threshold_rule
    )
    return "none" if how == "half" and not record.probabilistic else how


def thresholds_of(record: Record, view: View, measures: Measures) -> Thresholds:
    rules, how = measures.rules, threshold_rule(record, measures)
    if how != "tuned" or not record.has_validation:
        threshold = 0.5 if how == "half" else record.threshold
        return {} if threshold is None or how == "none" else dict.fromkeys(rules, threshold)
    truth = (
        view.validation_labels_of(record.validation_rows) if record.posterior is None else record.posterior
    )
    chosen = {rule: choose_threshold(truth, record.validation_scores, rule) for rule in set(rules.values())}
    return {name: chosen[rule] for name, rule in rules.items()}


@dataclass(frozen=True)
class Scored:
    """Some rows' predictions, with all that a metric can ask for."""

    Y: np.ndarray
    scores: np.ndarray
    probabilistic: bool
    thresholds: Thresholds
    Y_train: np.ndarray

    @classmethod
    def of(cls, record: Record, view: View, Y: np.ndarray, Y_train: np.ndarray, measures: Measures) -> Self:
        """Y has the true labels of the record's rows, and Y_train those that a metric may weigh them by."""
        return cls(Y, record.scores, record.probabilistic, thresholds_of(record, view, measures), Y_train)

    def predictions(self, name: str, metric: Metric) -> np.ndarray | None:
        """What the metric takes, or None if it needs probabilities or a threshold and there are none."""
        if metric.takes == "labels":
            return self.scores >= self.thresholds[name] if name in self.thresholds else None
        return self.scores if metric.takes == "scores" or self.probabilistic else None

    def measure(self, metrics: dict[str, Metric]) -> dict[str, float | None]:
        taken = {name: self.predictions(name, metric) for name, metric in metrics.items()}
        return {
            name: None if each is None else metrics[name].of(self.Y, each, self.Y_train)
            for name, each in taken.items()
        }


def fold_row(scored: Scored, record: Record, measures: Measures) -> dict[str, Any]:
    threshold = scored.thresholds.get("micro_f1")
    return {
        **scored.measure(measures.columns),
        "threshold": None if np.ndim(threshold) else threshold,  # type: ignore[arg-type]
        "threshold_rule": threshold_rule(record, measures),
        "decide_for": measures.decide_for,
        "unranked_rows": unranked_rows(scored.Y),
        "test_rows": len(scored.Y),
        **{name: getattr(record, name) for name in _COPIED},
        "params": json.dumps(record.params, sort_keys=True),
        "record_id": record.id,
    }


def conditional_row(Y: np.ndarray, record: Record) -> dict[str, float]:
    hidden = np.where(record.revealed, np.nan, Y[record.rows])
    return {
        "blind_aupr": pooled_aupr(hidden, record.scores),
        "informed_aupr": pooled_aupr(hidden, record.informed),
    }
