"""Thresholds that turn scores into labels, chosen on validation rows. A score at or above its threshold is a yes.

A NaN in Y is a missing label, and is skipped. A value between 0 and 1 is the chance that the label is true.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from ncem_bench.label_matrix import count_positives, dense, is_sparse, rows_of_entries, values_at_entries
from ncem_bench.model_selection.cuts import running_counts, threshold_at_best, totals_from_the_top
from ncem_bench.model_selection.per_class_rule import thresholds_for_per_class_f1

# A threshold fitted to fewer positive rows than this does worse on new rows than one shared by all labels.
_FEWEST_POSITIVES = 10

# Given each row's labels in the order of their scores: its value if the first 0, 1, 2 ... of them are predicted.
_Value = Callable[[np.ndarray], np.ndarray]


# Given a row's true positives, its predicted labels and its relevant labels.
_OfCounts = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def _f1(if_empty: float) -> _OfCounts:
    return lambda hits, yes, relevant: np.where(
        yes + relevant > 0, 2 * hits / np.maximum(yes + relevant, 1), if_empty
    )


def _jaccard(hits: np.ndarray, yes: np.ndarray, relevant: np.ndarray) -> np.ndarray:
    return np.where(yes + relevant > 0, hits / np.maximum(yes + relevant - hits, 1), 1.0)


_OF_COUNTS: dict[str, _OfCounts] = {
    "example_f1": _f1(if_empty=1.0),
    "subset_accuracy": lambda hits, yes, relevant: 1.0 * ((hits == yes) & (hits == relevant)),
    "hamming_loss": lambda hits, yes, relevant: 2.0 * hits - yes,
    "jaccard": _jaccard,
}


def _from_counts(value: _OfCounts) -> _Value:
    def of_ranked(Y: np.ndarray) -> np.ndarray:
        hits, yes = (np.pad(each.cumsum(1), ((0, 0), (1, 0))) for each in (np.nan_to_num(Y), ~np.isnan(Y)))
        return value(hits, yes, hits[:, -1:])

    return of_ranked


def _all_right(Y: np.ndarray) -> np.ndarray:
    """Where labels are only probable, counts do not give the chance that a whole row is right."""
    on, off = (
        np.pad(np.nan_to_num(each, nan=1).cumprod(1), ((0, 0), (1, 0)), constant_values=1)
        for each in (Y, 1 - Y[:, ::-1])
    )
    return on * off[:, ::-1]


_ROW_VALUES: dict[str, _Value] = {name: _from_counts(value) for name, value in _OF_COUNTS.items()}
_ROW_VALUES["subset_accuracy"] = _all_right


def rule_for(metric: str, decide_for: str = "each") -> str:
    """The rule by which a threshold is chosen for a metric of labels. One with no rule of its own takes micro-F1's."""
    if decide_for != "each":
        return decide_for
    return metric if metric in ("macro_f1", "per_class_f1", *_ROW_VALUES) else "micro_f1"


def choose_threshold(Y: Any, scores: Any, metric: str) -> float | np.ndarray:
    """The threshold at which `metric` is best. Macro-F1 and per-class F1 get one for each label."""
    if metric == "per_class_f1":
        return thresholds_for_per_class_f1(Y, scores)
    if is_sparse(Y) and is_sparse(scores):
        return _for_cut_rankings(Y, scores, metric)
    Y, scores = np.asarray(dense(Y), np.float64), dense(scores)
    if metric == "micro_f1":
        return best_threshold(Y, scores)
    if metric != "macro_f1":
        return _best_for_rows(Y, scores, _ROW_VALUES[metric])
    thresholds = np.full(Y.shape[1], _best_for_rows(Y.T, scores.T, _from_counts(_f1(if_empty=0.0))))
    for label in np.flatnonzero(np.nansum(Y, axis=0) >= _FEWEST_POSITIVES):
        thresholds[label] = best_threshold(Y[:, label], scores[:, label])
    return thresholds


def best_threshold(Y: np.ndarray, scores: np.ndarray) -> float:
    """The threshold with the best F1 over all cells together."""
    values, hits, yes = totals_from_the_top(Y, scores, np.nan_to_num(Y), np.ones(Y.shape))
    return threshold_at_best(values, 2 * hits / np.maximum(yes + hits[-1], 1))


def _best_for_rows(Y: np.ndarray, scores: np.ndarray, value: _Value) -> float:
    """Lowering the threshold turns on one label of one row at a time, so the total is a running sum of their gains."""
    order = np.argsort(-scores, axis=1, kind="stable")
    Y, scores = np.take_along_axis(Y, order, 1), np.take_along_axis(scores, order, 1)
    values, totals = totals_from_the_top(Y, scores, np.diff(value(Y), axis=1))
    return threshold_at_best(values, totals)


def _for_cut_rankings(Y: sparse.csr_matrix, scores: sparse.csr_matrix, metric: str) -> float | np.ndarray:
    """The same rules, from the scores that are stored. A relevant label without one is missed at any threshold."""
    if metric == "micro_f1":
        return _best_for_entries(values_at_entries(Y, scores), scores.data, Y.sum())
    if metric != "macro_f1":
        return _best_for_sparse_rows(Y, scores, _OF_COUNTS[metric])
    Y, scores = Y.T.tocsr(), scores.T.tocsr()
    thresholds = np.full(Y.shape[0], _best_for_sparse_rows(Y, scores, _f1(if_empty=0.0)))
    truths, positives = values_at_entries(Y, scores), count_positives(Y, 1)
    for label in np.flatnonzero((positives >= _FEWEST_POSITIVES) & (np.diff(scores.indptr) > 0)):
        entries = slice(*scores.indptr[label : label + 2])
        thresholds[label] = _best_for_entries(truths[entries], scores.data[entries], positives[label])
    return thresholds


def _best_for_entries(truths: np.ndarray, scores: np.ndarray, n_relevant: float) -> float:
    values, hits, yes = totals_from_the_top(truths, scores, truths, np.ones(len(truths)))
    return threshold_at_best(np.append(values, 0), 2 * hits / np.maximum(yes + n_relevant, 1))


def _best_for_sparse_rows(Y: sparse.csr_matrix, scores: sparse.csr_matrix, value: _OfCounts) -> float:
    rows = rows_of_entries(scores)
    order = np.lexsort((-scores.data, rows))
    truths = values_at_entries(Y, scores)[order]
    hits, yes = running_counts(truths, scores.indptr[rows])
    relevant = count_positives(Y, 1)[rows]
    gains = value(hits, yes, relevant) - value(hits - truths, yes - 1, relevant)
    values, totals = totals_from_the_top(truths, scores.data[order], gains)
    return threshold_at_best(np.append(values, 0), totals)
