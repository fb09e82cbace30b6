"""A stack of layers, sigmoid but for the last: its weights, forward pass and back-propagation."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Self

import numpy as np
import torch
from torch import Tensor

from ncem_bench.models.ops import Batch, Ops

Layer = tuple[Tensor, Tensor]


class Weights:
    """Every weight of a model in one flat vector, so that an update is a single pass.

    The layers' matrices come first, then the energy models' label-to-hidden `coupling` (the paper's U),
    then the biases, which weight decay spares.
    """

    def __init__(self, sizes: Sequence[int], coupling_shape: tuple[int, int], device: torch.device) -> None:
        self._layout = sizes, coupling_shape, device
        shapes = [*pairwise(sizes), coupling_shape, *[(size,) for size in sizes[1:]]]
        counts = [math.prod(shape) for shape in shapes]
        self.flat = torch.zeros(sum(counts), dtype=torch.float32, device=device)
        parts = [part.view(shape) for part, shape in zip(self.flat.split(counts), shapes, strict=True)]
        depth = len(sizes) - 1
        self.layers: list[Layer] = list(zip(parts[:depth], parts[depth + 1 :], strict=True))
        self.coupling = parts[depth]
        self.n_decayed = sum(counts[: depth + 1])

    def zeros_like(self) -> Self:
        return type(self)(*self._layout)


class RunningAverage:
    """An average of the weights that leans on roughly the last 1 / `recency` of training so far."""

    def __init__(self, weights: Weights, recency: float) -> None:
        self.weights = weights.zeros_like()
        self._live, self._recency, self._count = weights, recency, 0

    def update(self) -> None:
        self._count += 1
        self.weights.flat.lerp_(self._live.flat, self._recency / (self._count + self._recency - 1))


def randomise_(matrix: Tensor, scale: float, rng: np.random.Generator) -> None:
    matrix.copy_(torch.from_numpy(rng.standard_normal(matrix.shape, dtype=np.float32))).mul_(scale)


def forward(ops: Ops, layers: Sequence[Layer], batch: Batch) -> tuple[list[Batch], Tensor]:
    """Return the input of each layer, and the linear output of the last."""
    inputs = [batch]
    for matrix, bias in layers[:-1]:
        inputs.append(ops.sigmoid_(ops.affine(inputs[-1], matrix, bias)))
    return inputs, ops.affine(inputs[-1], *layers[-1])


def backpropagate(
    ops: Ops,
    layers: Sequence[Layer],
    inputs: Sequence[Batch],
    delta: Tensor,
    into: Sequence[Layer],
    scale: float,
) -> None:
    """Add `scale` times the gradient to `into`, given its value `delta` at the last layer's output."""
    for depth in reversed(range(len(layers))):
        below = inputs[depth]
        ops.add_outer_(into[depth][0], below, delta, scale)
        ops.add_column_sums_(into[depth][1], delta, scale)
        if depth:
            assert isinstance(below, Tensor)
            delta = ops.add_product_(torch.zeros_like(below), delta, layers[depth][0], transposed=True)
            ops.sigmoid_slope_(delta, below)


def shuffled_batches(n_rows: int, batch_size: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Row numbers in batches of near-equal size: a tiny last batch would take a full, noisy step."""
    return np.array_split(rng.permutation(n_rows), math.ceil(n_rows / batch_size))


def momentum_at(epoch: int) -> float:
    return 0.5 if epoch <= 5 else 0.9
