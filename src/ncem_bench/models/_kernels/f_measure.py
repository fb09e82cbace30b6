"""The sums over labels and states behind the general F-measure maximiser."""

import numpy as np

from ncem_bench.models._kernels.jit import kernel


@kernel
def discounted_marginals(weights: np.ndarray, on: np.ndarray, points: np.ndarray) -> np.ndarray:
    """E[y_l t^(the number of other labels that are on)] for each t in `points`, as points x labels.

    `on` is labels x states. Within a state that expectation is a product over the other labels.
    """
    n_labels, n_states = on.shape
    out = np.zeros((len(points), n_labels))
    mass, terms = np.empty(n_states), np.empty(n_states)
    for point in range(len(points)):
        lost = 1.0 - points[point]
        mass[:] = weights
        for label in range(n_labels):
            for state in range(n_states):
                mass[state] *= 1.0 - lost * on[label, state]
        for label in range(n_labels):
            for state in range(n_states):
                terms[state] = mass[state] * on[label, state] / (1.0 - lost * on[label, state])
            # Four running sums, since one would have to wait for each addition in turn.
            first = second = third = fourth = 0.0
            for state in range(0, n_states - 3, 4):
                first, second = first + terms[state], second + terms[state + 1]
                third, fourth = third + terms[state + 2], fourth + terms[state + 3]
            out[point, label] = first + second + third + fourth + terms[n_states - n_states % 4 :].sum()
    return out
