"""How a rule gives a part of the plan to its job."""

import pickle
from dataclasses import dataclass
from functools import cached_property
from typing import Any


@dataclass(frozen=True)
class Unwatched:
    """A rule parameter that Snakemake need not compare with the last run's. It skips dataclasses."""

    value: Any

    def __reduce__(self) -> tuple[Any, ...]:
        return _StillPickled, (pickle.dumps(self.value),)


@dataclass(frozen=True)
class _StillPickled:
    """What the job gets. Snakemake unpickles it before `start_job`, and the plan's classes are slow to import."""

    pickled: bytes

    @cached_property
    def value(self) -> Any:
        return pickle.loads(self.pickled)
