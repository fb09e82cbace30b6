"""Elementwise steps of the ReLU models. `Ops` states each as an equation."""

import numpy as np

from ncem_bench.models._kernels.functions import flush_tiny, maximum
from ncem_bench.models._kernels.jit import kernel
from ncem_bench.models._kernels.lanes import LANES, if_less, load, square_root, store, uniform


@kernel
def apply_dropout(values: np.ndarray, rate: float, key: int, rectify: bool) -> None:
    for at in range(0, values.size, LANES):
        count = values.size - at
        value = load(values, at, count, LANES)
        value = maximum(value, 0.0) if rectify else value
        store(values, at, count, if_less(uniform(key, at), rate, 0.0, value * (1 / (1 - rate))))


@kernel
def apply_relu_slope(delta: np.ndarray, activations: np.ndarray, rate: float) -> None:
    for at in range(0, delta.size, LANES):
        count = delta.size - at
        passed = load(delta, at, count, LANES) * (1 / (1 - rate))
        store(delta, at, count, if_less(0.0, load(activations, at, count, LANES), passed, 0.0))


@kernel
def adam_step(
    weights: np.ndarray,
    gradient: np.ndarray,
    mean: np.ndarray,
    square: np.ndarray,
    rate: float,
    decay_factor: float,
    epsilon: float,
) -> None:
    for at in range(0, weights.size, LANES):
        count = weights.size - at
        g = load(gradient, at, count, LANES)
        m = flush_tiny(0.9 * load(mean, at, count, LANES) + 0.1 * g)
        v = flush_tiny(0.999 * load(square, at, count, LANES) + 0.001 * g * g)
        decayed = decay_factor * load(weights, at, count, LANES)
        store(weights, at, count, decayed - rate * m / (square_root(v) + epsilon))
        store(mean, at, count, m)
        store(square, at, count, v)
        store(gradient, at, count, 0.0 * g)
