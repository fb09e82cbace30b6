"""Run work in a child process, so that a crash, a kill or a hang loses that piece of work and nothing else."""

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
from ncem_bench.experiment.running.warm import kill_tree
from ncem_bench.own_code import describe_error

logger = logging.getLogger(__name__)

Clock = Callable[[bool], None]  # starts or stops the time that counts against the limit
Work = Callable[[Any], None]

_SECONDS_BETWEEN_LOOKS = 0.5


class Worker:
    """A child that calls `prepare(clock)` once, and what that returns for each item. It is replaced when it dies."""

    def __init__(self, prepare: Callable[[Clock], Work], log: str) -> None:
        self._prepare, self._log = prepare, log
        self._process: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def run(self, item: Any, minutes: float | None = None) -> Record | None:
        """Return the record of a failure, or None."""
        if not (self._process and self._process.is_alive()):
            self._start()
        self._connection.send(item)
        left, running = 60 * (minutes or math.inf), False
        while left > 0:
            began, alive = time.monotonic(), self._process.is_alive()
            has_news = self._connection.poll(min(left, _SECONDS_BETWEEN_LOOKS))
            left -= (time.monotonic() - began) * running
            try:
                if not has_news and not alive:
                    raise EOFError  # a process that it started still holds the pipe open
                news = self._connection.recv() if has_news else running
            except (EOFError, ConnectionError):
                self._process.join()
                return Record("failed", _describe_death(self._process.exitcode))
            if not isinstance(news, bool):
                return news
            running = news
        self._stop()
        return Record("timeout", f"It was stopped at the limit of {minutes:g} minutes (timeout_minutes).")

    def _start(self) -> None:
        # The parent has started no thread, so a fork is safe, and far quicker than a new Python.
        context = multiprocessing.get_context("fork")
        self._connection, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, self._prepare, self._log, os.getpid()))
        self._process.start()
        theirs.close()

    def _stop(self) -> None:
        if self._process and self._process.is_alive():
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
    work = None
    while True:
        item = connection.recv()
        try:
            work = work or prepare(connection.send)
            connection.send(True)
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
