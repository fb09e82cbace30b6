"""What a run shows: each warning once, and of Snakemake's messages only those that need attention."""

import logging
import re
import shutil
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from ncem_bench.files import key_of

logger = logging.getLogger(__name__)

_SHOWN = Path(".snakemake/warnings-shown")
# Snakemake repeats in these what the job has said itself, or what the run will say as it ends.
_ECHOES = re.compile(
    r"\s*(RuleException:\s+CalledProcessError|Error in rule|Exiting because a job|Will exit after|Shutting down"
    r"|(WorkflowError:\s+)?At least one job did not complete|Job failed, going on)"
)


def keep_chatter_in_log(snakemake_logger: logging.Logger, when_up_to_date: Callable[[], None]) -> None:
    """Snakemake's own `quiet` would keep it from the log as well. No hook runs if there is nothing to do."""

    def is_shown(record: logging.LogRecord) -> bool:
        message = record.getMessage()
        if message.startswith("Nothing to be done"):
            when_up_to_date()
            return True
        return record.levelno >= logging.WARNING and not _ECHOES.match(message)

    for handler in snakemake_logger.handlers:
        if handler.name == "DefaultStreamHandler":
            handler.addFilter(is_shown)


def forget_warnings() -> None:
    shutil.rmtree(_SHOWN, ignore_errors=True)
    _SHOWN.mkdir(parents=True, exist_ok=True)


def log_warnings(what: str) -> None:
    """Send this job's warnings to its log, and to the console those that no job of the run has shown."""

    def show(message: Warning | str, category: type[Warning], *place: Any) -> None:
        logger.warning("%s", warnings.formatwarning(message, category, *place[:2]))
        summary = f"{category.__name__}: {str(message).strip().partition(chr(10))[0]}"
        with suppress(OSError):
            (_SHOWN / key_of(re.sub(r"[\d.]+", "", summary))).touch(exist_ok=False)
            print(f"Warning, first seen in {what}: {summary}", file=sys.stderr, flush=True)

    warnings.showwarning = show  # type: ignore[assignment]
