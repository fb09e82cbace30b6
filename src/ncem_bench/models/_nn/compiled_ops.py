"""The operations of `Ops` on the CPU, through the compiled kernels: the same results, several times faster."""

from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from ncem_bench.models._kernels import active_units, products, relu_units, sigmoid_units
from ncem_bench.models._nn.ops import Batch, Layer, Ops, SparseRows, count_rows
from ncem_bench.models.base import Matrix

# From this dropout on, so few units are active that skipping the others beats a dense product.
_SPARSE_FROM = 0.5


class CompiledOps(Ops):
    # The last sparse batch and its transpose, since a line search evaluates one batch many times.
    _flipped: tuple[Any, Any] = None, None

    def take(self, X: Matrix, rows: np.ndarray) -> Batch:
        if sp.issparse(X):
            return SparseRows(*products.take_sparse_rows(X.indptr, X.indices, X.data, rows))
        return torch.from_numpy(X[rows])

    def compress(self, values: Tensor) -> Batch:
        return SparseRows(*products.compress_rows(values.numpy()))

    def add_product_(
        self, out: Tensor, a: Any, b: Tensor, transposed: bool = False, scale: float = 1.0
    ) -> Tensor:
        if isinstance(a, SparseRows):
            b = b.T.contiguous() if transposed else b
            products.add_sparse_product(out.numpy(), a.indptr, a.indices, a.data, b.numpy(), scale)
        elif self._product_type is torch.float32:
            products.add_product(out.numpy(), a.numpy(), b.numpy(), transposed, scale)
        else:
            super().add_product_(out, a, b, transposed, scale)
        return out

    def affine(self, a: Batch, b: Tensor, bias: Tensor, transposed: bool = False) -> Tensor:
        out = np.empty((count_rows(a), bias.shape[-1]), np.float32)
        out[:] = bias.numpy()
        return self.add_product_(torch.from_numpy(out), a, b, transposed)

    def add_outer_(self, out: Tensor, a: Any, b: Tensor, scale: float) -> Tensor:
        if not isinstance(a, SparseRows):
            return self.add_product_(out, a.T, b, scale=scale)
        if a is not self._flipped[0]:
            self._flipped = a, SparseRows(*products.transpose_sparse(*a, out.shape[0]))
        return self.add_product_(out, self._flipped[1], b, scale=scale)

    def add_column_sums_(self, out: Tensor, values: Tensor, scale: float) -> Tensor:
        sigmoid_units.add_column_sums(out.numpy(), values.numpy(), scale)
        return out

    def sigmoid_(self, values: Tensor) -> Tensor:
        sigmoid_units.apply_sigmoid(values.numpy())
        return values

    def sigmoid_slope_(self, delta: Tensor, activations: Tensor) -> Tensor:
        sigmoid_units.apply_sigmoid_slope(delta.numpy(), activations.numpy())
        return delta

    def bernoulli(self, probabilities: Tensor, key: int, same_noise: bool = False) -> Tensor:
        return torch.from_numpy(sigmoid_units.draw_bernoulli(probabilities.numpy(), key, same_noise))

    def cross_entropy_(self, logits: Tensor, targets: Tensor) -> float:
        return sigmoid_units.cross_entropy(logits.numpy(), targets.numpy())

    def momentum_step_(
        self, weights: Tensor, velocity: Tensor, n_decayed: int, shrink: float, momentum: float
    ) -> None:
        sigmoid_units.momentum_step(weights.numpy(), velocity.numpy(), n_decayed, shrink, momentum)

    def dropout_(self, values: Tensor, rate: float, key: int, rectify: bool) -> Tensor:
        relu_units.apply_dropout(values.numpy(), float(rate), key, rectify)
        return values

    def relu_slope_(self, delta: Tensor, activations: Tensor, rate: float) -> Tensor:
        relu_units.apply_relu_slope(delta.numpy(), activations.numpy(), float(rate))
        return delta

    def above_relu(self, units: Tensor, layer: Layer, rate: float) -> Tensor:
        if not self._skips_units(rate):
            return super().above_relu(units, layer, rate)
        out = np.tile(layer[1].numpy(), (len(units), 1))
        active_units.add_active_product(out, units.numpy(), layer[0].numpy())
        return torch.from_numpy(out)

    def backward_through_relu(
        self, units: Tensor, matrix: Tensor, delta: Tensor, into: Tensor, scale: float, rate: float
    ) -> Tensor:
        if not self._skips_units(rate):
            return super().backward_through_relu(units, matrix, delta, into, scale, rate)
        arrays = (tensor.numpy() for tensor in (units, matrix, delta, into))
        return torch.from_numpy(active_units.backward(*arrays, scale, float(rate)))

    def _skips_units(self, rate: float) -> bool:
        return rate >= _SPARSE_FROM and self.precision == "float32"

    def adam_step_(
        self,
        weights: Tensor,
        gradient: Tensor,
        mean: Tensor,
        square: Tensor,
        rate: float,
        decay_factor: float,
        epsilon: float,
    ) -> None:
        relu_units.adam_step(
            weights.numpy(), gradient.numpy(), mean.numpy(), square.numpy(), rate, decay_factor, epsilon
        )
