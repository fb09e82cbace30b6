"""Multi-label metrics. Each takes the true labels Y (rows x labels of 0 and 1) first.

A NaN in Y is a missing label, and is left out. The ranking metrics give a tied label the worst rank, as
scikit-learn does, and skip rows that lack a relevant or an irrelevant label; they are NaN if every row does.
"""

from ncem_bench.metrics.decisions import example_f1, hamming_loss, macro_f1, micro_f1, subset_accuracy
from ncem_bench.metrics.ranking import average_precision, coverage, one_error, ranking_loss, unranked_rows
from ncem_bench.metrics.scores import brier, macro_auc, pooled_aupr

__all__ = [
    "average_precision",
    "brier",
    "coverage",
    "example_f1",
    "hamming_loss",
    "macro_auc",
    "macro_f1",
    "micro_f1",
    "one_error",
    "pooled_aupr",
    "ranking_loss",
    "subset_accuracy",
    "unranked_rows",
]
