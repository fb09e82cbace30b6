"""The encoder of `ExactNCEM` and `MLP`: ReLU layers with dropout, trained by AdamW."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ncem_bench.models.kernels import active_units, relu_units
from ncem_bench.models.network import Layer, Weights, randomise_
from ncem_bench.models.ops import Batch, CompiledOps, Ops, SparseRows, new_key

# From this dropout on, so few units are active that skipping the others beats a dense product.
_SPARSE_FROM = 0.5


class EncoderOps(Ops):
    def dropout_(self, values: Tensor, rate: float, key: int, rectify: bool) -> Tensor:
        kept = self.uniform(tuple(values.shape), key) >= rate
        return (values.relu_() if rectify else values).mul_(kept / (1 - rate))

    def relu_slope_(self, delta: Tensor, activations: Tensor, rate: float) -> Tensor:
        return delta.mul_((activations > 0) / (1 - rate))

    def above(self, units: Tensor, layer: Layer, rate: float) -> Tensor:
        """The linear output of the layer above ReLU units with dropout `rate`."""
        return self.affine(units, *layer)

    def backward(self, units: Tensor, matrix: Tensor, delta: Tensor, into: Tensor, rate: float) -> Tensor:
        """Given the gradient `delta` above `matrix`, add its mean gradient to `into` and return that below `units`."""
        self.add_outer_(into, units, delta, 1 / len(delta))
        return self.relu_slope_(self.add_product_(torch.zeros_like(units), delta, matrix, True), units, rate)

    def adam_step_(
        self,
        weights: Tensor,
        gradient: Tensor,
        mean: Tensor,
        square: Tensor,
        rate: float,
        keep: float,
        floor: float,
    ) -> None:
        """One step of AdamW, which also clears the gradient. `rate` and `floor` carry the bias corrections."""
        mean.lerp_(gradient, 0.1)
        square.lerp_(gradient * gradient, 0.001)
        weights.mul_(keep).sub_(rate * mean / (square.sqrt() + floor))
        gradient.zero_()


class CompiledEncoderOps(CompiledOps, EncoderOps):
    def dropout_(self, values: Tensor, rate: float, key: int, rectify: bool) -> Tensor:
        relu_units.apply_dropout(values.numpy(), float(rate), key, rectify)
        return values

    def relu_slope_(self, delta: Tensor, activations: Tensor, rate: float) -> Tensor:
        relu_units.apply_relu_slope(delta.numpy(), activations.numpy(), float(rate))
        return delta

    def add_product_(
        self, out: Tensor, a: Any, b: Tensor, transposed: bool = False, scale: float = 1.0
    ) -> Tensor:
        if transposed or not isinstance(a, SparseRows):
            return super().add_product_(out, a, b, transposed, scale)
        active_units.add_sparse_product(out.numpy(), a.indptr, a.indices, a.data, b.numpy(), scale)
        return out

    def above(self, units: Tensor, layer: Layer, rate: float) -> Tensor:
        if not self._skips_units(rate):
            return super().above(units, layer, rate)
        out = np.tile(layer[1].numpy(), (len(units), 1))
        active_units.add_active_product(out, units.numpy(), layer[0].numpy())
        return torch.from_numpy(out)

    def backward(self, units: Tensor, matrix: Tensor, delta: Tensor, into: Tensor, rate: float) -> Tensor:
        if not self._skips_units(rate):
            return super().backward(units, matrix, delta, into, rate)
        arrays = (part.numpy() for part in (units, matrix, delta, into))
        return torch.from_numpy(active_units.backward(*arrays, float(rate)))

    def _skips_units(self, rate: float) -> bool:
        return rate >= _SPARSE_FROM and self.precision == "float32"

    def adam_step_(
        self,
        weights: Tensor,
        gradient: Tensor,
        mean: Tensor,
        square: Tensor,
        rate: float,
        keep: float,
        floor: float,
    ) -> None:
        relu_units.adam_step(
            weights.numpy(), gradient.numpy(), mean.numpy(), square.numpy(), rate, keep, floor
        )


class AdamW:
    """Decays the layers' matrices. The coupling and the output biases move at `fast` times the rate."""

    def __init__(self, ops: EncoderOps, weights: Weights, rate: float, decay: float, fast: float) -> None:
        self.ops, self.gradient, self._steps = ops, weights.zeros_like(), 0
        vectors = (
            weights.flat,
            self.gradient.flat,
            torch.zeros_like(weights.flat),
            torch.zeros_like(weights.flat),
        )
        coupling = weights.n_decayed - weights.coupling.numel()
        output_bias = len(weights.flat) - len(weights.layers[-1][1])
        groups = (
            (slice(coupling), rate, 1 - rate * decay),
            (slice(coupling, weights.n_decayed), fast * rate, 1.0),
            (slice(weights.n_decayed, output_bias), rate, 1.0),
            (slice(output_bias, None), fast * rate, 1.0),
        )
        self._groups = [([vector[part] for vector in vectors], rate, keep) for part, rate, keep in groups]

    def step(self) -> None:
        self._steps += 1
        mean_bias, square_bias = 1 - 0.9**self._steps, math.sqrt(1 - 0.999**self._steps)
        for (weights, gradient, mean, square), rate, keep in self._groups:
            self.ops.adam_step_(
                weights, gradient, mean, square, rate * square_bias / mean_bias, keep, 1e-8 * square_bias
            )


def initialise_(weights: Weights, rng: np.random.Generator) -> None:
    *hidden, (top, _) = weights.layers
    for matrix, _ in hidden:
        randomise_(matrix, 0.5 / math.sqrt(len(matrix)), rng)
    randomise_(top, 0.01, rng)


def drop_inputs_(ops: EncoderOps, batch: Batch, rate: float, rng: np.random.Generator) -> Batch:
    ops.dropout_(
        torch.from_numpy(batch.data) if isinstance(batch, SparseRows) else batch, rate, new_key(rng), False
    )
    return batch


def forward(
    ops: EncoderOps,
    layers: Sequence[Layer],
    batch: Batch,
    dropout: float = 0.0,
    rng: np.random.Generator | None = None,
) -> tuple[list[Batch], Tensor]:
    """Return the input of each layer, and the linear output of the last."""
    inputs, output = [batch], ops.affine(batch, *layers[0])
    for layer in layers[1:]:
        units = ops.dropout_(output, dropout, new_key(rng) if rng else 0, True)
        inputs.append(units)
        output = ops.above(units, layer, dropout)
    return inputs, output


def backpropagate(
    ops: EncoderOps,
    layers: Sequence[Layer],
    inputs: Sequence[Batch],
    delta: Tensor,
    into: Sequence[Layer],
    dropout: float,
) -> None:
    """Add the mean gradient of the rows to `into`, given its value `delta` at the last layer's output."""
    for depth in reversed(range(len(layers))):
        ops.add_column_sums_(into[depth][1], delta, 1 / len(delta))
        if depth:
            units = inputs[depth]
            assert isinstance(units, Tensor)
            delta = ops.backward(units, layers[depth][0], delta, into[depth][0], dropout)
    ops.add_outer_(into[0][0], inputs[0], delta, 1 / len(delta))
