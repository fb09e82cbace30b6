"""Spare a local run's jobs their imports, which take longer than most of the jobs.

The first job that needs some modules leaves a copy of itself behind once it has imported them. Later jobs have that
copy fork, and run their script in the fork. So every job still has a fresh process that has run nothing else.
"""

import gc
import json
import multiprocessing
import os
import runpy
import secrets
import signal
import socket
import struct
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any, NoReturn

import psutil

from ncem_bench.files import key_of

_RUN = "NCEM_RUN"
_SECONDS_BETWEEN_LOOKS = 0.2


def allow() -> None:
    """For the process that starts the jobs, and whose end ends the copies. Only Linux forks such libraries safely."""
    if sys.platform == "linux":
        os.environ[_RUN] = f"{os.getpid()}-{secrets.token_hex(8)}"


def continue_with(modules: Sequence[str]) -> None:
    """Return in a process that has imported `modules`. If that is another, this one waits for it and exits."""
    if not (run := os.environ.pop(_RUN, None)) or not modules:
        return
    # Libraries read their number of threads as they are imported.
    address = f"\0ncem-{run}-{key_of([sys.executable, modules, os.environ.get('OMP_NUM_THREADS')])}"
    with socket.socket(socket.AF_UNIX) as connection:
        if not connection.connect_ex(address) and _is_ours(connection):
            _hand_over(connection)
    # Modules leave no garbage, and looking for it among them would cost each fork time and copied pages.
    gc.disable()
    for module in modules:
        import_module(module)
    gc.freeze()
    gc.enable()
    with socket.socket(socket.AF_UNIX) as listener, suppress(OSError):  # Another job may have been quicker.
        listener.bind(address)
        listener.listen()
        if not os.fork():
            try:
                _serve(listener, psutil.Process(int(run.partition("-")[0])))
            finally:
                os._exit(0)


def kill_tree(pid: int) -> None:
    with suppress(psutil.Error):
        for process in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                process.kill()
    os.kill(pid, signal.SIGKILL)


def _is_ours(connection: socket.socket) -> bool:
    _, user, _ = struct.unpack("iII", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    return user == os.getuid()


def _hand_over(connection: socket.socket) -> NoReturn:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    socket.send_fds(connection, [b" "], [1, 2])
    connection.sendall(json.dumps([str(Path.cwd()), dict(os.environ), sys.argv[0]]).encode() + b"\n")
    code = connection.recv(1)
    sys.exit(code[0] if code else 1)


def _serve(listener: socket.socket, run: psutil.Process) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Whoever reads the first job's output must not wait for this process to end.
    for stream in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    jobs: dict[socket.socket, Any] = {}
    while jobs or (run.is_running() and run.status() != psutil.STATUS_ZOMBIE):
        ready = wait([listener, *jobs, *(job.sentinel for job in jobs.values())], _SECONDS_BETWEEN_LOOKS)
        for connection, job in list(jobs.items()):
            # The job's first process sends nothing more, so its socket is readable only if it was killed.
            if connection in ready and job.is_alive():
                kill_tree(job.pid)
            if connection in ready or not job.is_alive():
                job.join()
                with connection, suppress(OSError):
                    connection.sendall(bytes([job.exitcode % 256]))
                jobs.pop(connection).close()
        if listener in ready and _is_ours(connection := listener.accept()[0]):
            with suppress(OSError, ValueError):  # The job was killed while it sent its request.
                jobs[connection] = _start(connection, [listener, connection, *jobs])


def _start(connection: socket.socket, sockets: list[socket.socket]) -> Any:
    streams = socket.recv_fds(connection, 1, 2)[1]
    with connection.makefile("rb") as request:
        folder, environment, script = json.loads(request.readline())

    def run_script() -> None:
        for each in sockets:
            each.close()
        for number, stream in enumerate(streams, start=1):
            os.dup2(stream, number)
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(environment)
        runpy.run_path(script, run_name="__main__")

    (job := multiprocessing.get_context("fork").Process(target=run_script)).start()
    for stream in streams:
        os.close(stream)
    return job
