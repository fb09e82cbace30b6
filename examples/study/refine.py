"""A researcher's own method and metric, in ordinary PyTorch and NumPy."""

import numpy as np
from torch import Tensor, nn


class RefineNet(nn.Module):
    """Guess each label, then let the guesses correct each other."""

    def __init__(
        self, n_features: int, n_labels: int, width: int = 64, dropout: float = 0.2, refine: bool = True
    ):
        super().__init__()
        self.guess = nn.Sequential(
            nn.Linear(n_features, width), nn.ReLU(), nn.Dropout(dropout), nn.Linear(width, n_labels)
        )
        self.correct = nn.Linear(n_labels, n_labels) if refine else None

    def forward(self, X: Tensor) -> Tensor:
        logits = self.guess(X)
        return logits if self.correct is None else logits + self.correct(logits.sigmoid())


def cardinality_error(Y: np.ndarray, predicted: np.ndarray) -> float:
    """By how many labels a row's predicted set is too large or too small, on average."""
    return np.abs(predicted.sum(axis=1) - Y.sum(axis=1)).mean()
