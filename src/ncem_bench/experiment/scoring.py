"""From a fit's stored predictions to its row of folds.csv. Nothing here trains."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from ncem_bench.metrics import pooled_aupr, unranked_rows
from ncem_bench.metrics.registry import METRICS
from ncem_bench.model_selection.cuts import choose_cut

Arrays = dict[str, np.ndarray]

# The columns that follow the fold, in the order that programs may rely on. Any others come after.
_FIRST_COLUMNS = (
    *("ranking_loss", "coverage", "average_precision", "micro_f1", "micro_f1_at_half"),
    *("threshold", "fit_seconds", "predict_seconds", "unranked_rows", "params"),
)


@dataclass(frozen=True)
class Scoring:
    """How an experiment cuts scores into labels, and the metrics that its tables need."""

    decide_for: str
    metrics: tuple[str, ...]

    @property
    def needs_validation(self) -> bool:
        """A fit of format 1 has no validation scores, but it does have the cut for micro-F1."""
        return self.decide_for != "micro_f1"

    def row(self, Y: np.ndarray, arrays: Arrays, record: dict[str, Any]) -> dict[str, Any]:
        """The columns that follow dataset, method and fold. Y holds the labels of all rows."""
        aims = {
            name: name if self.decide_for == "each" else self.decide_for
            for name in METRICS
            if METRICS[name].takes == "labels"
        }
        if "validation_scores" in arrays:
            held = Y[arrays["validation_rows"]], arrays["validation_scores"]
            cuts = {aim: choose_cut(*held, aim) for aim in set(aims.values())}
        else:
            cuts = {"micro_f1": record["threshold"]}
        truth, shown = Y[arrays["rows"]], cuts[aims["micro_f1"]]
        row = {
            **measure(
                truth,
                arrays["scores"],
                record["probabilistic"],
                {name: cuts[aim] for name, aim in aims.items()},
            ),
            "threshold": None if np.ndim(shown) else shown,
            "unranked_rows": unranked_rows(truth),
            "params": json.dumps(record["params"], sort_keys=True),
            "test_rows": len(truth),
            **{name: record[name] for name in ("train_rows", "dropped_rows", "fit_cpu_seconds", "peak_mb")},
            **{name: record[name] for name in ("fit_seconds", "predict_seconds")},
        }
        return dict.fromkeys(_FIRST_COLUMNS) | row


def measure(
    Y: np.ndarray, scores: np.ndarray, probabilistic: bool, cuts: dict[str, Any]
) -> dict[str, float | None]:
    """Every metric, or None where it needs probabilities or a cut that there are not."""
    values: dict[str, float | None] = dict.fromkeys(METRICS)
    for name, metric in METRICS.items():
        if name in cuts:
            values[name] = metric.function(Y, scores >= cuts[name])
        elif metric.takes == "scores" or (metric.takes == "probabilities" and probabilistic):
            values[name] = metric.function(Y, scores)
    return values


def conditional_row(Y: np.ndarray, arrays: Arrays) -> dict[str, float]:
    hidden = np.where(arrays["revealed"], np.nan, Y[arrays["rows"]])
    return {
        "blind_aupr": pooled_aupr(hidden, arrays["scores"]),
        "informed_aupr": pooled_aupr(hidden, arrays["informed"]),
    }
