"""Thresholds for per-class F1, which counts a rare label as much as a common one.

Most labels have too few validation rows for a threshold of their own. So each label's threshold is one shared
number, times a power of the label's frequency. The validation rows choose the number and the power.
"""

from typing import Any, NamedTuple

import numpy as np

from ncem_bench.label_matrix import dense, is_sparse, values_at_entries
from ncem_bench.model_selection.cuts import running_counts, threshold_at_best, totals_from_the_top

# With 0, all labels have the same threshold.
POWERS = (0.0, 0.25, 0.5, 0.75)
# To save time, no threshold is tried that predicts more cells than this for each true one.
_MOST_PREDICTED_PER_POSITIVE = 20


class _Cells(NamedTuple):
    """Those that have a score and a known label."""

    labels: np.ndarray
    truths: np.ndarray
    scores: np.ndarray

    @classmethod
    def of(cls, Y: Any, scores: Any) -> "_Cells":
        if is_sparse(scores):
            cells = cls(scores.indices, values_at_entries(Y, scores), scores.data)
        else:
            cells = cls(np.indices(scores.shape)[1].ravel(), dense(Y).ravel(), scores.ravel())
        return cells.subset(~np.isnan(cells.truths))

    def subset(self, chosen: np.ndarray) -> "_Cells":
        return _Cells(self.labels[chosen], self.truths[chosen], self.scores[chosen])


def thresholds_for_per_class_f1(Y: Any, scores: Any) -> np.ndarray:
    n_rows, n_labels = Y.shape
    cells = _Cells.of(Y, scores)
    positives = np.asarray(Y.sum(0)).ravel() if is_sparse(Y) else np.nansum(Y, axis=0)
    # A rare label's mean score tells its frequency better than its one or two positive rows do.
    expected_positives = np.bincount(cells.labels, cells.scores.clip(min=0), n_labels)
    frequencies = np.maximum(expected_positives, 1) / n_rows

    best_value, best_thresholds = -1.0, np.zeros(n_labels)
    for power in POWERS:
        scale = frequencies**power
        value, cut = _best_cut(cells._replace(scores=cells.scores / scale[cells.labels]), positives)
        if value > best_value:
            best_value, best_thresholds = value, cut * scale
    return best_thresholds


def _best_cut(cells: _Cells, positives: np.ndarray) -> tuple[float, float]:
    """The highest per-class F1 that one threshold for all labels gives, and that threshold."""
    most = _MOST_PREDICTED_PER_POSITIVE * max(1, int(positives.sum()))
    if len(cells.scores) > most:
        cells = cells.subset(cells.scores >= np.partition(cells.scores, -most)[-most])
    cells = cells.subset(np.lexsort((-cells.scores, cells.labels)))
    hits, predicted = running_counts(cells.truths, np.searchsorted(cells.labels, cells.labels))
    precision_gains = hits / predicted - (hits - cells.truths) / np.maximum(predicted - 1, 1)
    recall_gains = cells.truths / np.maximum(positives[cells.labels], 1)

    values, precision, recall = totals_from_the_top(cells.truths, cells.scores, precision_gains, recall_gains)
    f1 = 2 * precision * recall / np.maximum(precision + recall, 1e-12) / len(positives)
    return float(f1.max()), threshold_at_best(values, f1)
