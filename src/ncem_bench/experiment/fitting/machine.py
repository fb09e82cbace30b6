"""The machine and the packages that a process runs on."""

import os
import platform
import resource
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import psutil

import ncem_bench
from ncem_bench.experiment.plan.sources import installed_versions, our_source

_NUMERICAL = ("numpy", "scipy", "sklearn", "torch", "numba")
_set_aside = [0.0, 0.0]


def environment(other_packages: Iterable[str]) -> dict[str, Any]:
    """What could change a score without being in a fit's key."""
    versions = {
        "ncem-bench": ncem_bench.__version__,
        "ncem-bench source": our_source("models", "model_selection"),
        "python": platform.python_version(),
    }
    for top in (*_NUMERICAL, *other_packages):
        versions |= installed_versions(top)
    return {"hardware": hardware(), "versions": versions}


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def hardware() -> dict[str, Any]:
    cpu_info = Path("/proc/cpuinfo")
    lines = cpu_info.read_text().splitlines() if cpu_info.exists() else []
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    # Virtual machines give one name to processors that train at very different speeds.
    flags = {word for line in lines if line.startswith("flags") for word in line.split()}
    vectors = " (AVX-512)" if "avx512f" in flags else " (AVX2)" if "avx2" in flags else ""
    return {
        "cpu": (models[0] if models else platform.processor()) + vectors,
        "cores": os.cpu_count(),
        "memory_gb": round(psutil.virtual_memory().total / 2**30),
        "system": f"{platform.system()} {platform.machine()}",
    }


def peak_mb() -> float:
    """The most memory that this process has held so far."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2 ** (20 if sys.platform == "darwin" else 10)


@contextmanager
def one_thread() -> Iterator[None]:
    """More threads would gain little on these small products, and could change the order of a sum."""
    from threadpoolctl import threadpool_limits

    torch = sys.modules.get("torch")
    with ExitStack() as undo:
        if torch:
            undo.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        undo.enter_context(threadpool_limits(1))
        yield


def clocks() -> tuple[float, float]:
    """Seconds by the wall and of the processor, less those that were set aside as not belonging to a method's cost."""
    return time.perf_counter() - _set_aside[0], time.process_time() - _set_aside[1]


def turn_clocks_back_to(earlier: tuple[float, float]) -> None:
    _set_aside[:] = time.perf_counter() - earlier[0], time.process_time() - earlier[1]
