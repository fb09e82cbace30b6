"""The first step of a job. It imports nothing slow, since the job may go on in a process that has it all already."""

import os
import signal
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ncem_bench.experiment.running import warm

if TYPE_CHECKING:
    from ncem_bench.experiment.plan.fits import FitPlan

# Nearly all of their time goes into libraries that they share, so one process imports them for every kind of job.
_COMMON_MODULES = (
    "ncem_bench.data.load",
    "ncem_bench.experiment.running.jobs",
    "ncem_bench.experiment.running.preparing",
    "ncem_bench.experiment.running.training",
    "ncem_bench.experiment.scoring.publishing",
    "ncem_bench.predicting.predictor",
)


def start_job(modules: Sequence[str] = _COMMON_MODULES) -> None:
    """Hold the job to one thread, and return in a process that has imported `modules`."""
    # Ctrl-C then ends the job at once, without a traceback. Its files are written atomically.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Snakemake limits OpenMP and BLAS, but not these.
    os.environ.update(dict.fromkeys(("LOKY_MAX_CPU_COUNT", "NUMBA_NUM_THREADS", "OMP_THREAD_LIMIT"), "1"))
    warm.continue_with(modules)


def training_modules(fit: "FitPlan") -> list[str]:
    """No library that the method does not need, since it would count in its memory. CUDA does not survive a fork."""
    if fit.device != "cpu":
        return []
    modules = list(_COMMON_MODULES)
    if "ncem_bench" in fit.code.source.imported:
        modules.append("ncem_bench.models._kernels.preload")
    is_a_network = "precision" in fit.abilities.settings
    if is_a_network:
        modules.append("ncem_bench.models._nn.epochs")
    return modules
