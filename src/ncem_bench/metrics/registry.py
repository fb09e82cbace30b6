"""Every metric by its name. One entry here is all that a new built-in metric needs."""

import math
import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from ncem_bench.errors import InputError, suggest
from ncem_bench.importing import import_object
from ncem_bench.metrics import decisions, probabilities, ranking, regression, scores, top_k
from ncem_bench.own_code import describe_error

Function = Callable[..., float]
Definitions = Mapping[str, Mapping[str, Any]]


class Metric(NamedTuple):
    """`function` is given the true labels and what the metric `takes`, and returns NaN where it is undefined."""

    title: str
    higher_is_better: bool
    takes: Literal["scores", "probabilities", "labels", "predictions", "samples", "intervals"]
    function: Function
    digits: int = 3
    note: str = ""
    row_mean: bool = False  # it is the mean of its values on single rows, which makes a bootstrap cheap
    needs_training_labels: bool = False
    has_units: bool = False  # so its values may be of any size, where the others' are of the order of 1

    def of(self, Y: np.ndarray, predictions: np.ndarray, Y_train: np.ndarray) -> float:
        return self.function(Y, predictions, *[Y_train] * self.needs_training_labels)

    @property
    def may_be_unavailable(self) -> bool:
        """Whether a method can lack what it takes."""
        return self.takes in ("probabilities", "samples", "intervals")

    def digits_for(self, value: float) -> int:
        """The decimals that show three digits of a value with units."""
        if not self.has_units or not value or not math.isfinite(value):
            return self.digits
        return max(self.digits, 2 - math.floor(math.log10(abs(value))))

    def gain(self, difference: Any) -> Any:
        """Give a difference the sign that makes an improvement positive."""
        return difference if self.higher_is_better else -difference


def _at_half(function: Function) -> Function:
    return lambda Y, values: function(Y, values >= 0.5)


def _ties_by_index(metric: Metric) -> Metric:
    return metric._replace(
        title=f"{metric.title}, ties broken by label index",
        function=lambda Y, values: metric.function(Y, ranking.ties_broken_by_index(values)),
    )


# These get a column in every folds.csv of their task.
METRICS = {
    "ranking_loss": Metric("Ranking loss", False, "scores", ranking.ranking_loss, row_mean=True),
    "coverage": Metric("Coverage", False, "scores", ranking.coverage, row_mean=True),
    "average_precision": Metric(
        "Average precision", True, "scores", ranking.average_precision, row_mean=True
    ),
    "micro_f1": Metric("Micro-F1", True, "labels", decisions.micro_f1),
    "micro_f1_at_half": Metric(
        "Micro-F1 at 0.5",
        True,
        "probabilities",
        _at_half(decisions.micro_f1),
        note="Every method's scores are cut at 0.5.",
    ),
    "one_error": Metric("One-error", False, "scores", ranking.one_error, row_mean=True),
    # With hundreds of labels this and the Brier score are near 0.01, where three decimals hide the differences.
    "hamming_loss": Metric("Hamming loss", False, "labels", decisions.hamming_loss, digits=4),
    "subset_accuracy": Metric("Subset accuracy", True, "labels", decisions.subset_accuracy, row_mean=True),
    "example_f1": Metric("Example-F1", True, "labels", decisions.example_f1, row_mean=True),
    "macro_f1": Metric("Macro-F1", True, "labels", decisions.macro_f1),
    "macro_auc": Metric("Macro-AUC", True, "scores", scores.macro_auc),
    "brier": Metric("Brier score", False, "probabilities", probabilities.brier, digits=4),
}
METRICS |= {
    f"{name}_ties_by_index": _ties_by_index(METRICS[name])
    for name in ("ranking_loss", "coverage", "average_precision")
}
METRICS |= {
    "macro_aupr": Metric("Macro-AUPR", True, "scores", scores.macro_aupr),
    "micro_aupr": Metric("Micro-AUPR", True, "scores", scores.micro_aupr),
    "micro_auc": Metric("Micro-AUC", True, "scores", scores.micro_auc),
    "jaccard": Metric("Jaccard index", True, "labels", decisions.jaccard, row_mean=True),
    "log_loss": Metric("Log loss", False, "probabilities", probabilities.log_loss, digits=4),
    "calibration_error": Metric(
        "Calibration error", False, "probabilities", probabilities.calibration_error, digits=4
    ),
}

REGRESSION_METRICS = {
    "arrmse": Metric("aRRMSE", False, "predictions", regression.arrmse, needs_training_labels=True),
    "arrmse_mulan": Metric(
        "aRRMSE (Mulan)", False, "predictions", regression.arrmse_mulan, needs_training_labels=True
    ),
    "rmse": Metric("RMSE", False, "predictions", regression.rmse, has_units=True),
    "mae": Metric("MAE", False, "predictions", regression.mae, has_units=True),
    "r2": Metric("R²", True, "predictions", regression.r2),
    "energy_score": Metric(
        *("Energy score", False, "samples", regression.energy_score),
        note="A method that cannot sample gets its prediction plus whole rows of its validation residuals.",
        row_mean=True,
        needs_training_labels=True,
    ),
    "interval_coverage": Metric(
        *("Coverage of the 90% interval", True, "intervals", regression.interval_coverage),
        note="The aim is 0.9. More is ranked higher, but may only mean a wider interval.",
    ),
    "interval_width": Metric(
        *("Width of the 90% interval", False, "intervals", regression.interval_width),
        note="In standard deviations of the training rows.",
        needs_training_labels=True,
    ),
}
INTERVAL_COVERAGE = 0.9

# These are named as in precision_at_5, and get a column where a config lists them.
_AT_K = {
    "precision": Metric("Precision", True, "scores", top_k.precision_at_k, row_mean=True),
    "recall": Metric("Recall", True, "scores", top_k.recall_at_k, row_mean=True),
    "ndcg": Metric("nDCG", True, "scores", top_k.ndcg_at_k, row_mean=True),
    "psp": Metric("PSP", True, "scores", top_k.psp_at_k, needs_training_labels=True),
}
_NAME_AT_K = re.compile(rf"({'|'.join(_AT_K)})_at_([1-9][0-9]*)")


def is_built_in(name: str) -> bool:
    return name in METRICS or name in REGRESSION_METRICS or bool(_NAME_AT_K.fullmatch(name))


def metric_named(name: str, definitions: Definitions | None = None) -> Metric:
    """`definitions` is a config's `metric_definitions`. The user's function is imported only when it is called."""
    if definition := (definitions or {}).get(name):
        own = partial(_call_own, name, definition)
        return Metric(
            definition.get("title", name),
            definition["better"] == "higher",
            definition["takes"],
            own,
            has_units=True,
        )
    if at_k := _NAME_AT_K.fullmatch(name):
        family = _AT_K[at_k[1]]
        return family._replace(
            title=f"{family.title}@{at_k[2]}", function=partial(family.function, k=int(at_k[2]))
        )
    if name not in (built_in := METRICS | REGRESSION_METRICS):
        choices = [*built_in, *(f"{family}_at_5" for family in _AT_K), *(definitions or {})]
        raise InputError(f"unknown metric '{name}'. {suggest(name, choices)}")
    return built_in[name]


def _call_own(name: str, definition: Mapping[str, Any], Y: np.ndarray, predictions: np.ndarray) -> float:
    """It gets copies, since the other metrics use the same arrays."""
    function, kind = (
        import_object(definition["function"]),
        np.int64 if definition["takes"] == "labels" else np.float64,
    )
    try:
        are_floats = definition["takes"] in ("predictions", "samples") or np.isnan(Y).any()
        value = function(Y.astype(np.float64 if are_floats else np.int64), predictions.astype(kind))
        if np.ndim(value) or np.isinf(float(value)):
            raise ValueError(
                f"it must return one finite number, or NaN where it is undefined, not {value!r:.60}"
            )
    except Exception as error:
        raise InputError(
            f"The metric '{name}' ({definition['function']}) failed with {describe_error(error)}"
        ) from error
    return float(value)
