"""How well each label is predicted."""

import numpy as np

from ncem_bench.metrics.scores import area_under_precision_recall

COLUMNS = ("support", "precision", "recall", "f1", "aupr")


def by_label(Y: np.ndarray, scores: np.ndarray, decisions: np.ndarray) -> np.ndarray:
    """The `COLUMNS` of each label. As in macro-F1, a share of nothing is 0; an area with no positive row is NaN."""
    support, hits, chosen = (
        cells.sum(0) for cells in (Y == 1, (Y == 1) & decisions, ~np.isnan(Y) & decisions)
    )
    shares = [
        hits / np.maximum(chosen, 1),
        hits / np.maximum(support, 1),
        2 * hits / np.maximum(chosen + support, 1),
    ]
    return np.column_stack([support, *shares, list(map(area_under_precision_recall, Y.T, scores.T))])
