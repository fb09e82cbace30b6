"""Every metric that gets a column in folds.csv. One entry here is all that a new metric needs."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from ncem_bench.metrics import decisions, ranking, scores

Function = Callable[[np.ndarray, np.ndarray], float]


class Metric(NamedTuple):
    """`function` is given the true labels and what the metric `takes`, and returns NaN where it is undefined."""

    title: str
    higher_is_better: bool
    takes: Literal["scores", "probabilities", "labels"]
    function: Function
    digits: int = 3
    note: str = ""


def _at_half(function: Function) -> Function:
    return lambda Y, probabilities: function(Y, probabilities >= 0.5)


def _ties_by_index(metric: Metric) -> Metric:
    return metric._replace(
        title=f"{metric.title}, ties broken by label index",
        function=lambda Y, values: metric.function(Y, ranking.ties_broken_by_index(values)),
    )


METRICS = {
    "ranking_loss": Metric("Ranking loss", False, "scores", ranking.ranking_loss),
    "coverage": Metric("Coverage", False, "scores", ranking.coverage),
    "average_precision": Metric("Average precision", True, "scores", ranking.average_precision),
    "micro_f1": Metric("Micro-F1", True, "labels", decisions.micro_f1),
    "micro_f1_at_half": Metric(
        "Micro-F1 at 0.5",
        True,
        "probabilities",
        _at_half(decisions.micro_f1),
        note="Every method's scores are cut at 0.5.",
    ),
    "one_error": Metric("One-error", False, "scores", ranking.one_error),
    # With hundreds of labels this and the Brier score are near 0.01, where three decimals hide the differences.
    "hamming_loss": Metric("Hamming loss", False, "labels", decisions.hamming_loss, digits=4),
    "subset_accuracy": Metric("Subset accuracy", True, "labels", decisions.subset_accuracy),
    "example_f1": Metric("Example-F1", True, "labels", decisions.example_f1),
    "macro_f1": Metric("Macro-F1", True, "labels", decisions.macro_f1),
    "macro_auc": Metric("Macro-AUC", True, "scores", scores.macro_auc),
    "brier": Metric("Brier score", False, "probabilities", scores.brier, digits=4),
}
METRICS |= {
    f"{name}_ties_by_index": _ties_by_index(METRICS[name])
    for name in ("ranking_loss", "coverage", "average_precision")
}
