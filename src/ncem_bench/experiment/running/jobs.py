"""What the workflow's jobs share."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ncem_bench.experiment.running import console, memory
from ncem_bench.files import write_text
from ncem_bench.own_code import describe_error

logger = logging.getLogger(__name__)


@contextmanager
def job(log: str, what: str, outcome: str | None = None, attempts: Path | None = None) -> Iterator[list[str]]:
    """Send a job's messages to its log, and report a failure in one line.

    A job with an `outcome` file writes its errors there and succeeds, so that the tables are still made. It may add
    to the list of errors. The file `attempts` counts how often it has been killed, so that it next asks for more
    memory.
    """
    Path(log).parent.mkdir(parents=True, exist_ok=True)
    logging.basicConfig(filename=log, format="%(asctime)s %(message)s", datefmt="%H:%M:%S", encoding="utf-8")
    logging.getLogger("ncem_bench").setLevel(logging.INFO)
    console.log_warnings(what)
    logging.raiseExceptions = False  # on a full disk the job's own error says more than the log's
    errors: list[str] = []
    failure = ""
    try:
        if attempts:
            memory.begin_attempt(attempts)
        yield errors
    except Exception as error:
        logger.exception("Failed.")
        failure = describe_error(error)
        errors.append(f"Error: {what}: {failure} (log: {log})")
    if attempts:
        memory.end_attempt(attempts, failure)
    if errors:
        console.say("\n".join(errors))
    if outcome:
        write_text(outcome, "\n".join(errors))
    elif errors:
        sys.exit(1)
