"""The top of the energy model: p(h | v, y), p(y | v, h), and the chain that alternates between them."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from ncem_bench.models.kernels import chain
from ncem_bench.models.ops import CompiledOps, Ops


class Tally(NamedTuple):
    """What a chain adds to `totals` at the marked steps: the labels drawn, or p(y | v, h)."""

    steps: np.ndarray
    count_draws: bool
    totals: Tensor


def chain_keys(rng: np.random.Generator, steps: int) -> np.ndarray:
    """Name the random streams of a chain: one for the hidden units and one for the labels, at each step."""
    return (rng.bit_generator.random_raw((steps, 2)) >> 1).view(np.int64)


@dataclass
class LabelRBM:
    """Once v is fixed, the model is an RBM over labels and hidden units with biases that depend on v."""

    ops: Ops
    fields: Tensor  # [c + f(v) W, d + f(v) L], rows x (hidden units + labels)
    coupling: Tensor  # U, labels x hidden units

    @property
    def hidden_field(self) -> Tensor:
        return self.fields[:, : self.coupling.shape[1]]

    @property
    def label_field(self) -> Tensor:
        return self.fields[:, self.coupling.shape[1] :]

    def hidden_probabilities(self, labels: Tensor) -> Tensor:
        return torch.sigmoid(self.hidden_field + labels @ self.coupling)

    def label_probabilities(self, hidden: Tensor) -> Tensor:
        return torch.sigmoid(self.label_field + hidden @ self.coupling.T)

    def free_energy_gradient(self, labels: Tensor) -> tuple[Tensor, Tensor]:
        """dF/d(fields) for each row (Eqs. 7 and 8), and dF/dU summed over the rows (Eq. 5)."""
        hidden = self.hidden_probabilities(labels)
        return -torch.cat([hidden, labels], dim=1), -labels.T @ hidden

    def given(self, known: Tensor) -> Self:
        """The model of the other labels when those that are not NaN in `known` are fixed.

        A known label moves into the hidden units' bias, and is then held off by a bias of minus infinity.
        """
        hidden_field = self.ops.affine(known.nan_to_num(0.0), self.coupling, self.hidden_field)
        label_field = torch.where(known.isnan(), self.label_field, -torch.inf)
        return replace(self, fields=torch.cat([hidden_field, label_field], dim=1))

    def run_chain(
        self, labels: Tensor, keys: np.ndarray, same_noise: bool = False, tally: Tally | None = None
    ) -> Tensor:
        """Take one Gibbs step from `labels` for each pair of keys, and return the labels reached."""
        for step, (hidden_key, label_key) in enumerate(keys.tolist()):
            hidden = self.ops.bernoulli(self.hidden_probabilities(labels), hidden_key, same_noise)
            probabilities = self.label_probabilities(hidden)
            labels = self.ops.bernoulli(probabilities, label_key, same_noise)
            if tally and tally.steps[step]:
                tally.totals.add_(labels if tally.count_draws else probabilities)
        return labels

    def contrast(self, labels: Tensor, keys: np.ndarray, into_coupling: Tensor, scale: float) -> Tensor:
        """Differentiate F(v, y) - F(v, y after a chain from y).

        Adds `scale` times the gradient for U to `into_coupling`, and returns that for the fields.
        """
        at_data, at_sample = (
            self.free_energy_gradient(labels),
            self.free_energy_gradient(self.run_chain(labels, keys)),
        )
        into_coupling.add_(at_data[1] - at_sample[1], alpha=scale)
        return at_data[0] - at_sample[0]


class CompiledLabelRBM(LabelRBM):
    def run_chain(
        self, labels: Tensor, keys: np.ndarray, same_noise: bool = False, tally: Tally | None = None
    ) -> Tensor:
        labels = labels.clone()
        steps, count_draws, totals = tally or Tally(np.zeros(len(keys), bool), False, labels)
        fields, coupling = self.fields.numpy(), self.coupling.numpy()
        chain.run_chain(
            fields, coupling, labels.numpy(), keys, same_noise, steps, count_draws, totals.numpy()
        )
        return labels

    def contrast(self, labels: Tensor, keys: np.ndarray, into_coupling: Tensor, scale: float) -> Tensor:
        fields, coupling = self.fields.numpy(), self.coupling.numpy()
        return torch.from_numpy(
            chain.contrast(fields, coupling, labels.numpy(), keys, into_coupling.numpy(), scale)
        )


def label_rbm(ops: Ops, fields: Tensor, coupling: Tensor) -> LabelRBM:
    return (CompiledLabelRBM if isinstance(ops, CompiledOps) else LabelRBM)(ops, fields, coupling)
