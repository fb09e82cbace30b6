"""Run a module as `python -m` would, in a fork of a Python that has imported the slow libraries already.

The fork has imported nothing of ours. It runs no `atexit` handler, so a test of how a command starts or ends needs a
new Python.
"""

import multiprocessing
import os
import runpy
import sys
import tempfile
from pathlib import Path

_LIBRARIES = ["jsonschema", "requests", "sklearn.linear_model", "snakemake.cli", "snakemake.report"]
_SECONDS_TO_WAIT = 540
_STDOUT_AND_STDERR = (1, 2)


def run_module(module, arguments, folder, variables=None):
    """Return the exit code, and all that was printed."""
    server = multiprocessing.get_context("forkserver")
    server.set_forkserver_preload(_LIBRARIES)
    environment = os.environ | (variables or {})
    with tempfile.NamedTemporaryFile() as output:
        fork = server.Process(target=_run, args=(module, arguments, folder, environment, output.name))
        fork.start()
        fork.join(_SECONDS_TO_WAIT)
        if fork.is_alive():
            fork.kill()
        return fork.exitcode, Path(output.name).read_text(encoding="utf-8")


def _run(module, arguments, folder, environment, output):
    for stream in _STDOUT_AND_STDERR:
        os.dup2(os.open(output, os.O_WRONLY | os.O_APPEND), stream)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.path[:0] = [str(folder), *filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))]
    sys.argv[1:] = map(str, arguments)
    runpy.run_module(module, run_name="__main__", alter_sys=True)
