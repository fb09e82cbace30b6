"""Importing this loads the parts of numba that the first call of a kernel otherwise would."""

from numba.core.registry import cpu_target

cpu_target.target_context.refresh()
