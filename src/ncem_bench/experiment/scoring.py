"""From a fit's stored predictions to its row of folds.csv. Nothing here trains."""

import json
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ncem_bench.metrics import pooled_aupr, unranked_rows
from ncem_bench.metrics.registry import METRICS, Metric, metric_named
from ncem_bench.model_selection.cuts import choose_cut, rule_for

Arrays = dict[str, np.ndarray]
Cut = float | np.ndarray

# The columns that follow the fold, in the order that programs may rely on. Any others come after.
_FIRST_COLUMNS = (
    *("ranking_loss", "coverage", "average_precision", "micro_f1", "micro_f1_at_half"),
    *("threshold", "fit_seconds", "predict_seconds", "unranked_rows", "params"),
)
_COPIED = ("train_rows", "dropped_rows", "fit_cpu_seconds", "peak_mb", "fit_seconds", "predict_seconds")


@dataclass(frozen=True)
class Scored:
    """One fit's test rows, with all that a metric can ask for."""

    Y: np.ndarray
    scores: np.ndarray
    probabilistic: bool
    cuts: dict[str, Cut]  # by the name of each metric of labels
    Y_train: np.ndarray

    def predictions(self, name: str, metric: Metric) -> np.ndarray | None:
        """What the metric takes, or None if that is probabilities or a cut that there are not."""
        if metric.takes == "labels":
            return self.scores >= self.cuts[name] if name in self.cuts else None
        return self.scores if metric.takes == "scores" or self.probabilistic else None

    def measure(self, metrics: dict[str, Metric]) -> dict[str, float | None]:
        return {
            name: None
            if (taken := self.predictions(name, metric)) is None
            else metric.of(self.Y, taken, self.Y_train)
            for name, metric in metrics.items()
        }


@dataclass(frozen=True)
class Scoring:
    """How an experiment cuts scores into labels, and the metrics that its tables need."""

    decide_for: str
    metrics: tuple[str, ...]
    definitions: dict[str, dict[str, Any]] = field(default_factory=dict)  # of those that are the user's

    @property
    def needs_validation(self) -> bool:
        """A fit of format 1 has no validation scores, but it does have the cut for micro-F1."""
        return self.decide_for != "micro_f1"

    @property
    def columns(self) -> dict[str, Metric]:
        return {name: metric_named(name, self.definitions) for name in (*METRICS, *self.metrics)}

    def scored(self, Y: np.ndarray, Y_train: np.ndarray, arrays: Arrays, record: dict[str, Any]) -> Scored:
        """Y holds the labels of all rows."""
        rules = {
            name: rule_for(name, self.decide_for)
            for name, each in self.columns.items()
            if each.takes == "labels"
        }
        if "validation_scores" in arrays:
            held = Y[arrays["validation_rows"]], arrays["validation_scores"]
            cuts = {rule: choose_cut(*held, rule) for rule in set(rules.values())}
        elif "fixed_cut" in record:
            cuts = dict.fromkeys(rules.values(), record["fixed_cut"])
        else:
            cuts = {"micro_f1": record["threshold"]}
        by_metric = {name: cuts[rule] for name, rule in rules.items()}
        return Scored(Y[arrays["rows"]], arrays["scores"], record["probabilistic"], by_metric, Y_train)

    def row(self, scored: Scored, record: dict[str, Any]) -> dict[str, Any]:
        """The columns that follow dataset, method and fold."""
        row = {
            **scored.measure(self.columns),
            "threshold": None if np.ndim(scored.cuts["micro_f1"]) else scored.cuts["micro_f1"],
            "unranked_rows": unranked_rows(scored.Y),
            "params": json.dumps(record["params"], sort_keys=True),
            "test_rows": len(scored.Y),
            **{name: record[name] for name in _COPIED},
            "threshold_rule": "half" if "fixed_cut" in record else "tuned",
        }
        return dict.fromkeys(_FIRST_COLUMNS) | row


def conditional_row(Y: np.ndarray, arrays: Arrays) -> dict[str, float]:
    hidden = np.where(arrays["revealed"], np.nan, Y[arrays["rows"]])
    return {
        "blind_aupr": pooled_aupr(hidden, arrays["scores"]),
        "informed_aupr": pooled_aupr(hidden, arrays["informed"]),
    }
