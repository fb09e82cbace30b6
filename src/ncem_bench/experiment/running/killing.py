"""Stop a process for good."""

from contextlib import suppress

import psutil


def kill_tree(pid: int) -> None:
    """Kill a process, after all that it has started."""
    with suppress(psutil.Error):
        parent = psutil.Process(pid)
        for child in parent.children(recursive=True):
            with suppress(psutil.Error):
                child.kill()
        parent.kill()
