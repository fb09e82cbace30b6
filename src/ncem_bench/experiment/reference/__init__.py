"""The committed results of full runs: refreshing them, and comparing with them."""

from ncem_bench.experiment.reference.differences import compare, format_comparison
from ncem_bench.experiment.reference.update import refresh

__all__ = ["compare", "format_comparison", "refresh"]
