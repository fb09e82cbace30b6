"""What the estimators that train a `torch.nn.Module` by autograd share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import nn


def run_epochs(
    module: nn.Module,
    train_epoch: Callable[[int], None],
    n_epochs: int,
    rng: np.random.Generator,
    device: torch.device,
) -> Iterator[int]:
    """Call `train_epoch` with 1, 2 and so on, and yield each number once its epoch is done.

    Between epochs the caller may predict, or train another model, without changing what this one learns.
    """
    for epoch in range(1, n_epochs + 1):
        module.train()
        with seeded(next_seed(rng), device):
            train_epoch(epoch)
        yield epoch


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed torch for this block alone, since a search interleaves the training of its candidates."""
    with torch.random.fork_rng([device.index] if device.type == "cuda" else []):
        # To seed every kind of device takes longer than an epoch on small data.
        generators = torch.default_generator if device.type == "cpu" else torch
        generators.manual_seed(seed)
        yield


def next_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**31))


def state_as_arrays(module: nn.Module) -> dict[str, np.ndarray]:
    """What a model file holds of a module."""
    return {name: value.cpu().numpy() for name, value in module.state_dict().items()}


def load_arrays(module: nn.Module, arrays: dict[str, np.ndarray]) -> None:
    """The inverse of `state_as_arrays`."""
    module.load_state_dict({name: torch.as_tensor(array) for name, array in arrays.items()})
