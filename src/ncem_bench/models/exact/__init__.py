"""The energy model with a one-hot hidden layer, whose sums are exact, and its decoders."""

from ncem_bench.models.exact.estimator import ExactNCEM

__all__ = ["ExactNCEM"]
