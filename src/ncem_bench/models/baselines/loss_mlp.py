"""The network of `MLP`, trained with one of the losses for imperfect labels."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from ncem_bench.models import base
from ncem_bench.models._nn.network import Weights
from ncem_bench.models._nn.ops import Ops
from ncem_bench.models.base import Matrix, Rule, prior_logits
from ncem_bench.models.baselines.mlp import MLP
from ncem_bench.models.losses import (
    SUPERVISION,
    AsymmetricLoss,
    CellLoss,
    EntropyMaxLoss,
    WeakNegativesLoss,
)
from ncem_bench.models.parts import WithParts, declared_arguments

_LOSSES = {"wan": WeakNegativesLoss, "entropy-max": EntropyMaxLoss, "asymmetric": AsymmetricLoss}


class LossMLP(WithParts, MLP):
    """An ensemble of ReLU networks that differs from `MLP` in its loss alone, and has no second stage.

    The parameters are those of `MLP`, and:

    Parameters
    ----------
    loss : "wan", "entropy-max" or "asymmetric"
        See `ncem_bench.models.losses`. For any other loss or network, use `TorchClassifier`.
    loss_params : dict, optional
        `set_params` and a search reach each of them as `loss__NAME`.
    supervision : "complete", "candidates", "positives_only" or "noisy"
        Under "positives_only", every label that is not 1 is unobserved. Otherwise only NaN is.
    """

    relative_cost = 1.2
    second_stage = False
    _parts = ("loss",)
    _rules: ClassVar[dict[str, Rule]] = {
        **MLP._rules,
        "loss": base.one_of(*_LOSSES),
        "supervision": SUPERVISION,
    }

    def __init__(
        self,
        hidden_layer_sizes: Sequence[int] = (512,),
        *,
        loss: str = "wan",
        loss_params: dict[str, Any] | None = None,
        supervision: str = "complete",
        n_members: int | str = "auto",
        input_dropout: float | str = "auto",
        dropout: float = 0.6,
        learning_rate: float = 0.002,
        weight_decay: float = 0.3,
        max_epochs: int = 30,
        stop_epoch: int | None = None,
        batch_size: int | str = "auto",
        early_stopping: bool = True,
        scaling: str = "rank",
        device: str = "cpu",
        precision: str = "float32",
        random_state: Any = None,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.loss = loss
        self.loss_params = loss_params
        self.supervision = supervision
        self.n_members = n_members
        self.input_dropout = input_dropout
        self.dropout = dropout
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.max_epochs = max_epochs
        self.stop_epoch = stop_epoch
        self.batch_size = batch_size
        self.early_stopping = early_stopping
        self.scaling = scaling
        self.device = device
        self.precision = precision
        self.random_state = random_state

    def check_settings(self) -> None:
        super().check_settings()
        self._check_arguments("loss", _LOSSES[self.loss])
        self._loss()

    def predict_proba(self, X: Any) -> np.ndarray:  # type: ignore[override]
        """Return the sigmoid of each label's logit, as rows x labels. These losses do not calibrate it."""
        return super().predict_proba(X)

    def idle_settings(self, Y: np.ndarray) -> list[str]:
        """The settings that cannot affect a fit on these labels, and so need no search."""
        if self.loss == "asymmetric" or self.supervision == "positives_only" or np.isnan(Y).any():
            return []
        # The other two losses differ from cross-entropy only at unobserved labels.
        return [f"loss__{name}" for name in self._arguments_of("loss")]

    def _arguments_of(self, part: str) -> dict[str, Any]:
        return declared_arguments(_LOSSES.get(str(self.loss)))

    def _loss(self) -> CellLoss:
        return _LOSSES[self.loss](**(self.loss_params or {}))

    def _begin_fit(self, X: Any, Y: Any) -> tuple[Matrix, np.ndarray]:
        X, Y = super()._begin_fit(X, Y)
        # The loss reads 0 as unobserved here, and the choice of the epoch needs labels to rank below the positives.
        return X, np.nan_to_num(Y) if self.supervision == "positives_only" else Y

    def _new_weights(self, ops: Ops, n_features: int, Y: np.ndarray, rng: np.random.Generator) -> Weights:
        # The output biases start at the labels' log-odds, which are the best constants only for cross-entropy.
        self.offsets_ = self._best_constants(Y) - prior_logits(Y)
        return super()._new_weights(ops, n_features, Y, rng)

    def _best_constants(self, Y: np.ndarray) -> np.ndarray:
        logits = torch.linspace(-12, 12, 481)[:, None].expand(-1, Y.shape[1])
        counts = {1.0: (Y == 1).sum(0) + 0.5, 0.0: (Y == 0).sum(0) + 0.5, np.nan: np.isnan(Y).sum(0)}
        totals = [
            count * self._loss().terms(logits, torch.full_like(logits, label), self.supervision).numpy()
            for label, count in counts.items()
        ]
        return logits[:, 0].numpy()[np.sum(totals, axis=0).argmin(0)]

    def _output_gradient(
        self, ops: Ops, weights: Weights, fields: Tensor, labels: Tensor, into: Weights
    ) -> Tensor:
        with torch.enable_grad():
            logits = (fields + ops.tensor(self.offsets_)).requires_grad_()
            return torch.autograd.grad(self._loss().terms(logits, labels, self.supervision).sum(), logits)[0]

    def _logits(self, X: Matrix) -> np.ndarray:
        return super()._logits(X) + self.offsets_
