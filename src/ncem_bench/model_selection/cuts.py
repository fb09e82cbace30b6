"""Try every threshold at once, by running sums over the cells from the highest score down."""

import numpy as np


def totals_from_the_top(Y: np.ndarray, scores: np.ndarray, *amounts: np.ndarray) -> list[np.ndarray]:
    """The distinct scores, highest first, and each amount summed over the cells with none, one, two ... of them."""
    observed = ~np.isnan(Y)
    values, place = np.unique(scores[observed], return_inverse=True)
    if not len(values):
        raise ValueError(
            "The validation rows have no known label, so no threshold can be chosen. Raise `validation_rows`."
        )
    return [
        values[::-1],
        *(np.append(0, np.bincount(place, each[observed])[::-1].cumsum()) for each in amounts),
    ]


def running_counts(truths: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The hits and the predicted cells of each cell's row or label, once that cell and its better ones are predicted.

    The cells of one row or label stand together, the best first. `starts` has the place of that best one for each cell.
    """
    hits_so_far = np.append(0, truths.cumsum(dtype=np.float64))
    return hits_so_far[1:] - hits_so_far[starts], np.arange(len(truths)) - starts + 1


def threshold_at_best(values: np.ndarray, totals: np.ndarray) -> float:
    """Midway between the lowest score that is a yes and the next."""
    accepted = int(totals.argmax())
    if not accepted:
        return float(np.nextafter(values[0], np.inf))
    above, below = values[accepted - 1], values[min(accepted, len(values) - 1)]
    middle = (below + above) / 2
    # Two neighbouring floats have no number between them.
    return float(middle if middle > below else above)
