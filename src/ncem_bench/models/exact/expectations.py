"""The one sum that `ExactNCEM` trains and predicts with: compiled on the CPU, and by `LabelMixture` elsewhere."""

import torch
from torch import Tensor

from ncem_bench.models._kernels import mixture as kernels
from ncem_bench.models._nn.compiled_ops import CompiledOps
from ncem_bench.models._nn.ops import Ops
from ncem_bench.models.mixture_head import LabelMixture


def label_mixture(fields: Tensor, coupling: Tensor) -> LabelMixture:
    """`fields` is the network's output, rows x (states + labels), and `coupling` is U."""
    n_states = coupling.shape[1]
    return LabelMixture(fields[:, :n_states], fields[:, n_states:], coupling)


def expectations(
    ops: Ops, fields: Tensor, coupling: Tensor, known: Tensor, into_coupling: Tensor, scale: float
) -> tuple[Tensor, Tensor]:
    """Return E[h, y | v, known] and the log of the sum of exp(-E), for each row. NaN in `known` is summed over.

    Adds `scale` times E[y h], summed over the rows, to `into_coupling`. These expectations are the
    gradient of that logarithm with respect to the fields and to U.
    """
    if isinstance(ops, CompiledOps):
        tensors = fields, coupling, coupling.exp(), known, into_coupling
        expected, log_masses = kernels.expectations(*(tensor.numpy() for tensor in tensors), scale)
        return torch.from_numpy(expected), torch.from_numpy(log_masses)
    mixture = label_mixture(fields, coupling)
    evidence = mixture.known(known)
    log_weights = mixture.log_weights(evidence)
    states = log_weights.softmax(1)
    joint = mixture.in_each_state(evidence) * states[:, None]
    into_coupling.add_(joint.sum(0), alpha=scale)
    return torch.cat([states, joint.sum(2)], dim=1), log_weights.logsumexp(1)
