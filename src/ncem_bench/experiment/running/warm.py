"""Spare a local run's jobs their imports, which take longer than most of the jobs.

The first job that needs some modules leaves a copy of itself behind once it has imported them. Later jobs have that
copy fork, and run their script in the fork. So every job still has a fresh process that has run nothing else.

The fork server of `multiprocessing` cannot do this. It serves only the process that started it, and Snakemake starts
each job as a new Python.
"""

import gc
import json
import multiprocessing
import os
import runpy
import secrets
import socket
import socketserver
import struct
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any, NoReturn

import psutil

from ncem_bench.experiment.running.killing import kill_tree
from ncem_bench.files import key_of

_RUN = "NCEM_RUN"
_SECONDS_BETWEEN_LOOKS = 0.2
_STDOUT_AND_STDERR = [1, 2]


def allow() -> None:
    """For the process that starts the jobs, and whose end ends the copies. Only Linux forks such libraries safely."""
    if sys.platform == "linux":
        os.environ[_RUN] = f"{os.getpid()}-{secrets.token_hex(8)}"


def continue_with(modules: Sequence[str]) -> None:
    """Return in a process that has imported `modules`. If that is another, this one waits for it and exits."""
    run = os.environ.pop(_RUN, None)
    if not run or not modules:
        return
    # Libraries read their number of threads as they are imported. The leading zero makes an address that is no file.
    address = f"\0ncem-{run}-{key_of([sys.executable, modules, os.environ.get('OMP_NUM_THREADS')])}"
    with socket.socket(socket.AF_UNIX) as connection:
        has_a_copy = connection.connect_ex(address) == 0
        if has_a_copy and _is_same_user(connection):
            _hand_over(connection)
    # Modules leave no garbage, and looking for it among them would cost each fork time and copied pages.
    gc.disable()
    for module in modules:
        import_module(module)
    gc.freeze()
    gc.enable()
    # The address is taken if another job was quicker.
    with suppress(OSError), _Copy(address, _Job) as copy:
        if os.fork() == 0:
            try:
                copy.serve_while(psutil.Process(int(run.partition("-")[0])))
            finally:
                os._exit(0)


def _is_same_user(connection: socket.socket) -> bool:
    _, user, _ = struct.unpack("iII", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    return user == os.getuid()


def _hand_over(connection: socket.socket) -> NoReturn:
    """Send the copy all that makes this job what it is, and exit as the job does."""
    socket.send_fds(connection, [b" "], _STDOUT_AND_STDERR)
    connection.sendall(json.dumps([str(Path.cwd()), dict(os.environ), sys.argv[0]]).encode() + b"\n")
    code = connection.recv(1)
    sys.exit(code[0] if code else 1)


class _Copy(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    timeout = _SECONDS_BETWEEN_LOOKS
    # Snakemake limits the jobs.
    max_children = request_queue_size = socket.SOMAXCONN

    def verify_request(self, request: Any, client_address: Any) -> bool:
        return _is_same_user(request)

    def serve_while(self, run: psutil.Process) -> None:
        # Whoever reads the first job's output must not wait for this process to end.
        for stream in (0, *_STDOUT_AND_STDERR):
            os.dup2(os.open(os.devnull, os.O_RDWR), stream)
        while run.is_running() and run.status() != psutil.STATUS_ZOMBIE:
            self.handle_request()
            self.collect_children()


class _Job(socketserver.StreamRequestHandler):
    """Runs one job's script, and stands between it and the process that Snakemake started for it."""

    def handle(self) -> None:
        self.server.socket.close()  # type: ignore[attr-defined]
        streams = socket.recv_fds(self.request, 1, len(_STDOUT_AND_STDERR))[1]
        folder, environment, script = json.loads(self.rfile.readline())
        for received, stream in zip(streams, _STDOUT_AND_STDERR, strict=True):
            os.dup2(received, stream)
            os.close(received)
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(environment)
        job = multiprocessing.get_context("fork").Process(
            target=runpy.run_path, args=(script,), kwargs={"run_name": "__main__"}
        )
        job.start()
        while job.exitcode is None:
            # Snakemake's process sends nothing more, so its socket is readable only if it was killed.
            if self.request in wait([self.request, job.sentinel], _SECONDS_BETWEEN_LOOKS):
                assert job.pid
                kill_tree(job.pid)
                job.join()
                return
        self.request.sendall(bytes([job.exitcode % 256]))
