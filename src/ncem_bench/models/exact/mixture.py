"""The top of the energy model when the hidden layer is one-hot, so that p(y | v) is a finite mixture.

E(v, h = k, y) = -(state field)[k] - y . (label field) - y . U[:, k]
"""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from ncem_bench.models._kernels import mixture as kernels
from ncem_bench.models._nn.compiled_ops import CompiledOps
from ncem_bench.models._nn.ops import Ops


@dataclass
class Mixture:
    """`known` is rows x labels of 0, 1, and NaN for a label to sum over."""

    fields: Tensor  # [c + f(v) W, d + f(v) L], rows x (states + labels)
    coupling: Tensor  # U, labels x states

    @property
    def label_field(self) -> Tensor:
        return self.fields[:, self.coupling.shape[1] :]

    def logits(self) -> Tensor:
        """logit p(y_l = 1 | v, h = k), as rows x labels x states."""
        return self.label_field[:, :, None] + self.coupling

    def log_weights(self, known: Tensor) -> Tensor:
        """For each state, the log of the sum of exp(-E) over the label sets that agree with `known`."""
        logits = self.logits()
        terms = torch.where(
            known.isnan()[:, :, None], -logsigmoid(-logits), known.nan_to_num()[:, :, None] * logits
        )
        return self.fields[:, : self.coupling.shape[1]] + terms.sum(1)

    def log_evidence(self, known: Tensor) -> Tensor:
        """log p(known | v) for each row."""
        return self.log_weights(known).logsumexp(1) - self.log_weights(known * torch.nan).logsumexp(1)

    def expectations(self, known: Tensor, into_coupling: Tensor, scale: float) -> tuple[Tensor, Tensor]:
        """Return E[h, y | v, known] and the log of the sum of exp(-E), for each row.

        Adds `scale` times E[y h], summed over the rows, to `into_coupling`. These expectations are the
        gradient of that logarithm with respect to the fields and to U.
        """
        log_weights = self.log_weights(known)
        states = log_weights.softmax(1)
        joint = (
            torch.where(known.isnan()[:, :, None], self.logits().sigmoid(), known[:, :, None])
            * states[:, None]
        )
        into_coupling.add_(joint.sum(0), alpha=scale)
        return torch.cat([states, joint.sum(2)], dim=1), log_weights.logsumexp(1)


class CompiledMixture(Mixture):
    def expectations(self, known: Tensor, into_coupling: Tensor, scale: float) -> tuple[Tensor, Tensor]:
        tensors = self.fields, self.coupling, self.coupling.exp(), known, into_coupling
        expected, log_masses = kernels.expectations(*(tensor.numpy() for tensor in tensors), scale)
        return torch.from_numpy(expected), torch.from_numpy(log_masses)


def mixture(ops: Ops, fields: Tensor, coupling: Tensor) -> Mixture:
    return (CompiledMixture if isinstance(ops, CompiledOps) else Mixture)(fields, coupling)
