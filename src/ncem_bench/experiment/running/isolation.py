"""Run work in a child process, so that a crash, a kill or a hang loses that piece of work and nothing else.

The standard library's pools cannot stop a piece of work at a time limit, leave compiling out of that time, or say
which signal ended it.
"""

import faulthandler
import logging
import math
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, Self

from ncem_bench.experiment.fitting.record import Record
from ncem_bench.experiment.running.killing import kill_tree
from ncem_bench.own_code import describe_error

logger = logging.getLogger(__name__)

Clock = Callable[[bool], None]  # starts or stops the time that counts against the limit
Work = Callable[[Any], None]

_SECONDS_BETWEEN_LOOKS = 0.5


class Worker:
    """A child that calls `prepare(clock)` once, and what that returns for each item. It is replaced when it dies.

    The child sends True or False to start or stop the clock. It ends an item with None, or the record of a failure.
    """

    def __init__(self, prepare: Callable[[Clock], Work], log: str) -> None:
        self._prepare = prepare
        self._log = log
        self._process: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def run(self, item: Any, minutes: float | None = None) -> Record | None:
        """Return the record of a failure, or None."""
        if not self._is_alive():
            self._start()
        self._connection.send(item)
        seconds_left = 60 * (minutes or math.inf)
        is_timed = False
        while seconds_left > 0:
            began = time.monotonic()
            try:
                message = self._receive(min(seconds_left, _SECONDS_BETWEEN_LOOKS), default=is_timed)
            except (EOFError, ConnectionError):
                self._process.join()
                return Record("failed", _describe_death(self._process.exitcode))
            if not isinstance(message, bool):
                return message
            if is_timed:
                seconds_left -= time.monotonic() - began
            is_timed = message
        self._stop()
        return Record("timeout", f"It was stopped at the limit of {minutes:g} minutes (timeout_minutes).")

    def _receive(self, seconds: float, default: bool) -> Record | bool | None:
        """The child's next message, or `default` if none comes in that time. Raise EOFError if it has died."""
        was_alive = self._is_alive()
        if self._connection.poll(seconds):
            return self._connection.recv()
        if not was_alive:
            raise EOFError  # A process that it started still holds the pipe open.
        return default

    def _is_alive(self) -> bool:
        return self._process is not None and self._process.is_alive()

    def _start(self) -> None:
        # The parent has started no thread, so a fork is safe, and far quicker than a new Python.
        context = multiprocessing.get_context("fork")
        self._connection, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, self._prepare, self._log, os.getpid()))
        self._process.start()
        theirs.close()

    def _stop(self) -> None:
        if self._is_alive():
            kill_tree(self._process.pid)
            self._process.join()


def _describe_death(code: int) -> str:
    if code >= 0:
        return f"Its process ended early, with exit code {code}."
    hint = " The system does that when memory runs out." if -code == signal.SIGKILL else ""
    return f"Its process was killed by signal {-code} ({signal.strsignal(-code)}).{hint}"


def _serve(connection: Connection, prepare: Callable[[Clock], Work], log: str, parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    faulthandler.enable(os.open(log, os.O_WRONLY | os.O_APPEND | os.O_CREAT))
    threading.Thread(target=_die_with, args=(parent,), daemon=True).start()
    clock: Clock = connection.send
    work = None
    while True:
        item = connection.recv()
        try:
            work = work or prepare(clock)
            clock(True)
            work(item)
        except Exception as error:
            logger.exception("Failed.")
            connection.send(Record("failed", describe_error(error)))
        else:
            connection.send(None)


def _die_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(_SECONDS_BETWEEN_LOOKS)
    kill_tree(os.getpid())
