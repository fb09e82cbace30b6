"""Thresholds that turn scores into labels, chosen on validation rows. A score at or above its threshold is a yes.

A NaN in Y is a missing label, and is skipped.
"""

from collections.abc import Callable

import numpy as np

# A threshold fitted to fewer positive rows than this does worse on new rows than one shared by all labels.
_FEWEST_POSITIVES = 10

# The value of a row, given its true positives, its predicted labels and its relevant labels.
_Value = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def _f1(if_empty: float) -> _Value:
    return lambda hits, yes, relevant: np.where(
        yes + relevant > 0, 2 * hits / np.maximum(yes + relevant, 1), if_empty
    )


_ROW_VALUES: dict[str, _Value] = {
    "example_f1": _f1(1.0),
    "subset_accuracy": lambda hits, yes, relevant: 1.0 * ((hits == yes) & (hits == relevant)),
    "hamming_loss": lambda hits, yes, relevant: 2.0 * hits - yes,
    "jaccard": lambda hits, yes, relevant: np.where(
        yes + relevant > 0, hits / np.maximum(yes + relevant - hits, 1), 1.0
    ),
}


def rule_for(metric: str, decide_for: str = "each") -> str:
    """The rule by which a threshold is chosen for a metric of labels. One with no rule of its own takes micro-F1's."""
    if decide_for != "each":
        return decide_for
    return metric if metric in ("macro_f1", *_ROW_VALUES) else "micro_f1"


def choose_threshold(Y: np.ndarray, scores: np.ndarray, metric: str) -> float | np.ndarray:
    """The threshold at which `metric` is best: one for each label for macro-F1, and otherwise one for all."""
    if metric == "micro_f1":
        return best_threshold(Y, scores)
    if metric != "macro_f1":
        return _best_for_rows(Y, scores, _ROW_VALUES[metric])
    thresholds = np.full(Y.shape[1], _best_for_rows(Y.T, scores.T, _f1(0.0)))
    for label in np.flatnonzero((Y == 1).sum(0) >= _FEWEST_POSITIVES):
        thresholds[label] = best_threshold(Y[:, label], scores[:, label])
    return thresholds


def best_threshold(Y: np.ndarray, scores: np.ndarray) -> float:
    """The threshold with the best F1 over all cells together."""
    values, hits, yes = _totals_from_the_top(Y, scores, Y == 1, np.ones(Y.shape))
    return _threshold_at_best(values, 2 * hits / np.maximum(yes + hits[-1], 1))


def _best_for_rows(Y: np.ndarray, scores: np.ndarray, value: _Value) -> float:
    """Lowering the threshold turns on one label of one row at a time, so the total is a running sum of their gains."""
    order = np.argsort(-scores, axis=1, kind="stable")
    Y, scores = np.take_along_axis(Y, order, 1), np.take_along_axis(scores, order, 1)
    hits, yes = (np.pad(marked.cumsum(1), ((0, 0), (1, 0))) for marked in (Y == 1, ~np.isnan(Y)))
    values, totals = _totals_from_the_top(Y, scores, np.diff(value(hits, yes, hits[:, -1:]), axis=1))
    return _threshold_at_best(values, totals)


def _totals_from_the_top(Y: np.ndarray, scores: np.ndarray, *amounts: np.ndarray) -> list[np.ndarray]:
    """The distinct scores, highest first, and each amount summed over the cells with none, one, two ... of them."""
    observed = ~np.isnan(Y)
    values, place = np.unique(scores[observed], return_inverse=True)
    if not len(values):
        raise ValueError("The validation rows have no labels, so no threshold can be chosen.")
    return [
        values[::-1],
        *(np.append(0, np.bincount(place, each[observed])[::-1].cumsum()) for each in amounts),
    ]


def _threshold_at_best(values: np.ndarray, totals: np.ndarray) -> float:
    """Midway between the lowest score that is a yes and the next."""
    accepted = int(totals.argmax())
    if not accepted:
        return float(np.nextafter(values[0], np.inf))
    above, below = values[accepted - 1], values[min(accepted, len(values) - 1)]
    # Two neighbouring floats have no number between them.
    return float(middle if (middle := (below + above) / 2) > below else above)
