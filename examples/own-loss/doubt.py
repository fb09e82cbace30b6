"""A loss for labels that are not all observed."""

from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits


class Doubtful:
    """An unobserved label gets the soft target `guess`."""

    supports_missing_labels = True

    def __init__(self, guess: float = 0.1) -> None:
        self.guess = guess

    def __call__(self, logits: Tensor, Y: Tensor) -> Tensor:
        return binary_cross_entropy_with_logits(logits, Y.nan_to_num(self.guess))
