"""Say at once if the pinned packages cannot be installed for this Python. It must run on any version."""

import platform
import sys

OLDEST, NEWEST = (3, 11), (3, 14)


def obstacle(version: tuple, system: str, machine: str) -> str:
    if not OLDEST <= version <= NEWEST:
        return (
            "NCEM-bench needs Python {}.{} to {}.{}, but this is {}.{}. ".format(*OLDEST, *NEWEST, *version)
            + "Name another, as in `make demo PYTHON=python3.12`, or use conda with environment.yml."
        )
    if (system, machine) == ("Darwin", "x86_64"):
        return (
            "PyTorch and Numba no longer publish wheels for Intel Macs, so constraints.txt cannot be installed. "
            "On Apple silicon, use an arm64 Python. On an Intel Mac, use Linux in a container, or try "
            "`conda install -c conda-forge pytorch numba` and then `pip install .`"
        )
    if system == "Windows":
        return "NCEM-bench needs Linux or macOS. On Windows, run it in WSL."
    return ""


if __name__ == "__main__":
    sys.exit(obstacle(sys.version_info[:2], platform.system(), platform.machine()) or 0)
