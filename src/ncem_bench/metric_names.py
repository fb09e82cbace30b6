"""The metrics that get a column in folds.csv: their names, titles and directions."""

from typing import NamedTuple


class Metric(NamedTuple):
    title: str
    higher_is_better: bool


METRICS = {
    "ranking_loss": Metric("Ranking loss", False),
    "coverage": Metric("Coverage", False),
    "average_precision": Metric("Average precision", True),
    "micro_f1": Metric("Micro-F1", True),
    "micro_f1_at_half": Metric("Micro-F1 at 0.5", True),
    "one_error": Metric("One-error", False),
    "hamming_loss": Metric("Hamming loss", False),
    "subset_accuracy": Metric("Subset accuracy", True),
    "example_f1": Metric("Example-F1", True),
    "macro_f1": Metric("Macro-F1", True),
    "macro_auc": Metric("Macro-AUC", True),
    "brier": Metric("Brier score", False),
    "ranking_loss_ties_by_index": Metric("Ranking loss, ties broken by label index", False),
    "coverage_ties_by_index": Metric("Coverage, ties broken by label index", False),
    "average_precision_ties_by_index": Metric("Average precision, ties broken by label index", True),
}

PAPER_METRICS = ("ranking_loss", "coverage", "average_precision", "micro_f1")
