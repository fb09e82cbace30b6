"""Thresholds that turn scores into labels, chosen on validation rows. A score at or above its threshold is a yes.

A NaN in Y is a missing label, and is skipped. A value between 0 and 1 is the chance that the label is true.
"""

from collections.abc import Callable

import numpy as np

# A threshold fitted to fewer positive rows than this does worse on new rows than one shared by all labels.
_FEWEST_POSITIVES = 10

# Given each row's labels in the order of their scores: its value if the first 0, 1, 2 ... of them are predicted.
_Value = Callable[[np.ndarray], np.ndarray]


def _from_counts(value: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]) -> _Value:
    """`value` takes a row's true positives, its predicted labels and its relevant labels."""

    def of_ranked(Y: np.ndarray) -> np.ndarray:
        hits, yes = (np.pad(each.cumsum(1), ((0, 0), (1, 0))) for each in (np.nan_to_num(Y), ~np.isnan(Y)))
        return value(hits, yes, hits[:, -1:])

    return of_ranked


def _f1(if_empty: float) -> _Value:
    return _from_counts(
        lambda hits, yes, relevant: np.where(
            yes + relevant > 0, 2 * hits / np.maximum(yes + relevant, 1), if_empty
        )
    )


def _all_right(Y: np.ndarray) -> np.ndarray:
    on, off = (
        np.pad(np.nan_to_num(each, nan=1).cumprod(1), ((0, 0), (1, 0)), constant_values=1)
        for each in (Y, 1 - Y[:, ::-1])
    )
    return on * off[:, ::-1]


_ROW_VALUES: dict[str, _Value] = {
    "example_f1": _f1(1.0),
    "subset_accuracy": _all_right,
    "hamming_loss": _from_counts(lambda hits, yes, relevant: 2.0 * hits - yes),
    "jaccard": _from_counts(
        lambda hits, yes, relevant: np.where(
            yes + relevant > 0, hits / np.maximum(yes + relevant - hits, 1), 1.0
        )
    ),
}


def rule_for(metric: str, decide_for: str = "each") -> str:
    """The rule by which a threshold is chosen for a metric of labels. One with no rule of its own takes micro-F1's."""
    if decide_for != "each":
        return decide_for
    return metric if metric in ("macro_f1", *_ROW_VALUES) else "micro_f1"


def choose_threshold(Y: np.ndarray, scores: np.ndarray, metric: str) -> float | np.ndarray:
    """The threshold at which `metric` is best: one for each label for macro-F1, and otherwise one for all."""
    Y = np.asarray(Y, np.float64)
    if metric == "micro_f1":
        return best_threshold(Y, scores)
    if metric != "macro_f1":
        return _best_for_rows(Y, scores, _ROW_VALUES[metric])
    thresholds = np.full(Y.shape[1], _best_for_rows(Y.T, scores.T, _f1(0.0)))
    for label in np.flatnonzero(np.nansum(Y, axis=0) >= _FEWEST_POSITIVES):
        thresholds[label] = best_threshold(Y[:, label], scores[:, label])
    return thresholds


def best_threshold(Y: np.ndarray, scores: np.ndarray) -> float:
    """The threshold with the best F1 over all cells together."""
    values, hits, yes = _totals_from_the_top(Y, scores, np.nan_to_num(Y), np.ones(Y.shape))
    return _threshold_at_best(values, 2 * hits / np.maximum(yes + hits[-1], 1))


def _best_for_rows(Y: np.ndarray, scores: np.ndarray, value: _Value) -> float:
    """Lowering the threshold turns on one label of one row at a time, so the total is a running sum of their gains."""
    order = np.argsort(-scores, axis=1, kind="stable")
    Y, scores = np.take_along_axis(Y, order, 1), np.take_along_axis(scores, order, 1)
    values, totals = _totals_from_the_top(Y, scores, np.diff(value(Y), axis=1))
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
