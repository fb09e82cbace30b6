"""A mixture of Gaussians for each member and row, with its exact density, conditionals and samples.

In state k, y = mean_k + scale_k * z. The noise z is Gaussian, with the same covariance R in every state.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

LOG_ROOT_2PI = 0.5 * math.log(2 * math.pi)


@dataclass
class GaussianMixture:
    """Targets are rows x targets with NaN for unknown, or the same for each member. Results have the members first."""

    log_weights: Tensor  # log p(k | v), members x rows x states
    means: Tensor  # members x rows x states x targets
    scales: Tensor  # likewise
    # G, members x targets x targets: lower triangular with a diagonal of ones, and R = (G'G)^-1
    whitener: Tensor

    def log_density(self, Y: Tensor) -> Tensor:
        """log p(the known part of y | v)."""
        return self.log_joint(Y).logsumexp(-1)

    def log_joint(self, Y: Tensor) -> Tensor:
        """log p(k, the known part of y | v)."""
        known = ~Y.isnan()
        if known.all():
            white = ((Y[..., None, :] - self.means) / self.scales).flatten(1, 2) @ self.whitener.mT
            each_target = 0.5 * white.view_as(self.means).square() + self.scales.log()
            return self.log_weights - each_target.sum(-1) - Y.shape[-1] * LOG_ROOT_2PI
        factor = self._known_factor(known)
        white = torch.linalg.solve_triangular(factor, self._known_noise(Y).mT.double(), upper=False).mT
        volume = self.scales.log() + factor.diagonal(dim1=-2, dim2=-1).log()[:, :, None] + LOG_ROOT_2PI
        return self.log_weights - (0.5 * white.square() + volume * known[..., None, :]).sum(-1).to(Y.dtype)

    def mean(self, known: Tensor | None = None) -> Tensor:
        """E[y | v, the known targets]."""
        if known is None:
            return (self.log_weights.exp()[..., None] * self.means).sum(2)
        means = self.means + self.scales * self._regress(self._known_noise(known), ~known.isnan())
        return (self.log_joint(known).softmax(-1)[..., None] * means).sum(2)

    def sample(self, n_samples: int, generator: torch.Generator, known: Tensor | None = None) -> Tensor:
        """Draw a state, and then the targets in it: members x rows x samples x targets."""
        weights = (self.log_weights if known is None else self.log_joint(known)).softmax(-1)
        uniform = weights.new_empty(*weights.shape[:2], n_samples).uniform_(generator=generator)
        states = torch.searchsorted(weights.cumsum(-1), uniform).clamp(max=weights.shape[-1] - 1)
        states = states[..., None].expand(-1, -1, -1, self.means.shape[-1])
        white = torch.randn(states.shape, generator=generator, dtype=weights.dtype, device=weights.device)
        noise = (white.flatten(1, 2) @ self._colourer().mT).view_as(white)
        if known is not None:
            # Matheron's rule: a free draw, corrected by how far it missed the known targets, is a conditional one.
            noise = noise + self._regress(self._known_noise(known).gather(2, states) - noise, ~known.isnan())
        return self.means.gather(2, states) + self.scales.gather(2, states) * noise

    def _colourer(self) -> Tensor:
        """The inverse of G."""
        identity = torch.eye(self.whitener.shape[-1]).to(self.whitener)
        return torch.linalg.solve_triangular(self.whitener, identity, upper=False)

    def _covariance(self) -> Tensor:
        """R. Nearly collinear targets need float64."""
        colourer = self._colourer().double()
        return colourer @ colourer.mT

    def _known_noise(self, Y: Tensor) -> Tensor:
        """The z that each state needs to give the known targets, and 0 for the others."""
        return (Y.nan_to_num()[..., None, :] - self.means) / self.scales * ~Y.isnan()[..., None, :]

    def _known_factor(self, known: Tensor) -> Tensor:
        """For each row, the Cholesky factor of R among its known targets, padded with the identity."""
        block = self._covariance()[:, None] * (known[..., None] & known[..., None, :])
        return torch.linalg.cholesky_ex(block + torch.diag_embed(~known)).L

    def _regress(self, noise: Tensor, known: Tensor) -> Tensor:
        """E[z | its known entries]."""
        solved = torch.cholesky_solve((noise * known[..., None, :]).mT.double(), self._known_factor(known))
        return (self._covariance()[:, None] @ solved).mT.to(noise.dtype)
