"""The few operations that training spends its time in.

`Ops` states each in plain torch and runs on any device. `CompiledOps` gives the same results on the CPU
through `kernels`, several times faster.
"""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from ncem_bench.models.base import Matrix
from ncem_bench.models.kernels import products, sigmoid_units


class SparseRows(NamedTuple):
    indptr: np.ndarray
    indices: np.ndarray
    data: np.ndarray


Batch = Tensor | SparseRows


def _count_rows(batch: Batch) -> int:
    return len(batch.indptr) - 1 if isinstance(batch, SparseRows) else batch.shape[0]


class Ops:
    """A trailing underscore marks an operation that overwrites its first argument."""

    def __init__(self, device: torch.device, precision: str = "float32") -> None:
        self.device, self.precision = device, precision
        self._product_type = getattr(torch, precision)

    def tensor(self, array: Any) -> Tensor:
        return torch.from_numpy(np.require(array, np.float32, ["C", "W"])).to(self.device)

    def take(self, X: Matrix, rows: np.ndarray) -> Batch:
        """Rows of a dense or sparse matrix, as a batch."""
        return self.tensor(X[rows].toarray() if sp.issparse(X) else X[rows])

    def compress(self, values: Tensor) -> Batch:
        """The same batch, for a caller who knows that it is mostly zero."""
        return values

    def add_product_(
        self, out: Tensor, a: Any, b: Tensor, transposed: bool = False, scale: float = 1.0
    ) -> Tensor:
        """out += scale * a @ b, or a @ b.T."""
        return out.add_(
            a.to(self._product_type) @ (b.T if transposed else b).to(self._product_type), alpha=scale
        )

    def add_outer_(self, out: Tensor, a: Any, b: Tensor, scale: float) -> Tensor:
        """out += scale * a.T @ b."""
        return self.add_product_(out, a.T, b, scale=scale)

    def add_column_sums_(self, out: Tensor, values: Tensor, scale: float) -> Tensor:
        return out.add_(values.sum(0), alpha=scale)

    def affine(self, a: Batch, b: Tensor, bias: Tensor, transposed: bool = False) -> Tensor:
        """bias + a @ b, or a @ b.T. The bias is one row, or one for each row of `a`."""
        return self.add_product_(
            bias.new_empty((_count_rows(a), bias.shape[-1])).copy_(bias), a, b, transposed
        )

    def sigmoid_(self, values: Tensor) -> Tensor:
        return values.sigmoid_()

    def sigmoid_slope_(self, delta: Tensor, activations: Tensor) -> Tensor:
        return delta.mul_(activations * (1 - activations))

    def uniform(self, shape: tuple[int, ...], key: int) -> Tensor:
        return torch.rand(shape, generator=torch.Generator(self.device).manual_seed(key), device=self.device)

    def bernoulli(self, probabilities: Tensor, key: int, same_noise: bool = False) -> Tensor:
        """Draw from the stream named `key`. With `same_noise`, every row meets the same random numbers."""
        rows, columns = probabilities.shape
        return (self.uniform((1 if same_noise else rows, columns), key) < probabilities).float()

    def cross_entropy_(self, logits: Tensor, targets: Tensor) -> float:
        """Return the summed loss, and leave its gradient in `logits`."""
        loss = (torch.nn.functional.softplus(logits) - targets * logits).sum(dtype=torch.float64)
        logits.sigmoid_().sub_(targets)
        return float(loss)

    def momentum_step_(
        self, weights: Tensor, velocity: Tensor, n_decayed: int, shrink: float, momentum: float
    ) -> None:
        """Finish a step whose gradient is already in `velocity`, and damp the velocity for the next.

        `shrink` is the learning rate times the weight decay, and applies to the first `n_decayed` weights.
        """
        velocity[:n_decayed].sub_(weights[:n_decayed], alpha=shrink)
        weights.add_(velocity)
        velocity.mul_(momentum)


class CompiledOps(Ops):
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
        out = np.empty((_count_rows(a), bias.shape[-1]), np.float32)
        out[:] = bias.numpy()
        return self.add_product_(torch.from_numpy(out), a, b, transposed)

    def add_outer_(self, out: Tensor, a: Any, b: Tensor, scale: float) -> Tensor:
        flipped = (
            SparseRows(*products.transpose_sparse(*a, out.shape[0])) if isinstance(a, SparseRows) else a.T
        )
        return self.add_product_(out, flipped, b, scale=scale)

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


def resolve_device(name: str) -> torch.device:
    """Turn a `device` setting into a device that exists here. "auto" takes a GPU if there is one."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        reason = str(error).splitlines()[0]
        raise ValueError(f"device={name!r} cannot be used here ({reason}). Use 'cpu' or 'auto'.") from error


def new_key(rng: np.random.Generator) -> int:
    """Name a fresh random stream for `Ops.bernoulli`."""
    return int(rng.bit_generator.random_raw()) >> 1
