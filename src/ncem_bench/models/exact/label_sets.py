"""Sampling from, and the modes of, a mixture of independent labels."""

import numpy as np

_BEAM_WIDTHS = (64, 512, 4096)


def sample_sets(weights: np.ndarray, on: np.ndarray, n_samples: int, rng: np.random.Generator) -> np.ndarray:
    """Draw a state by `weights`, then each label by `on` (labels x states). Returns samples x labels."""
    states = rng.choice(len(weights), n_samples, p=weights)
    return (rng.random((n_samples, len(on))) < on.T[states]).astype(np.int8)


def likeliest_sets(weights: np.ndarray, on: np.ndarray, n_sets: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the `n_sets` most probable label sets and their probabilities, padded with probability 0.

    The beam is widened until no set that it dropped could have beaten those found, or up to 4096 sets.
    """
    for width in _BEAM_WIDTHS:
        sets, probabilities, best_dropped = _beam_search(weights, on, max(width, n_sets))
        sets, probabilities = sets[:n_sets], probabilities[:n_sets]
        if best_dropped <= probabilities[-1]:
            break
    padding = (0, n_sets - len(sets))
    return np.pad(sets, (padding, (0, 0))), np.pad(probabilities, padding)


def _beam_search(weights: np.ndarray, on: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray, float]:
    """Decide one label at a time. A partial set is bounded by letting each state complete it as it likes best."""
    likelier = np.maximum(on, 1 - on)
    # Bounds for each partial set and state. They shrink to the probabilities as labels are decided.
    bounds, sets, best_dropped = (weights * likelier.prod(0))[None], np.zeros((1, len(on)), np.int8), 0.0
    marginals = on @ weights
    for label in np.argsort(np.abs(marginals - 0.5), kind="stable"):
        factors = np.stack([1 - on[label], on[label]]) / likelier[label]
        totals = (bounds @ factors.T).ravel()
        order = np.argsort(-totals, kind="stable")[: max(1, np.count_nonzero(totals))]
        best_dropped = max(best_dropped, totals[order[width:]].max(initial=0.0))
        parent, value = np.divmod(order[:width], 2)
        bounds, sets = bounds[parent] * factors[value], sets[parent]
        sets[:, label] = value
    return sets, bounds.sum(1), best_dropped
