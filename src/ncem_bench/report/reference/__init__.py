"""The committed results of full runs: refreshing them, rebuilding their report, and comparing with them."""

from ncem_bench.report.reference.differences import compare, format_comparison
from ncem_bench.report.reference.update import rebuild, refresh

__all__ = ["compare", "format_comparison", "rebuild", "refresh"]
