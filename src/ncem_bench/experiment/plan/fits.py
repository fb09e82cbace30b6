"""One method on one data set, keyed by all that determines its scores."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ncem_bench.experiment.plan.data import DataPlan, slug
from ncem_bench.experiment.plan.identity import Code
from ncem_bench.experiment.plan.labelling import Labelling
from ncem_bench.experiment.plan.methods import Abilities
from ncem_bench.files import key_of

STORE = Path("results/fits")

Row = dict[str, Any]


@dataclass(frozen=True)
class Reused:
    """One method's scores on one data set, as another experiment recorded them."""

    folder: str
    stores: list[Path]  # where their predictions may be
    rows: dict[int, Row]  # by fold
    conditional: dict[int, Row]
    bootstrap: list[Row]
    labels: list[Row]  # pooled over its folds and repeats, or none if those are not the wanted ones
    digest: str | None  # of the rows and folds that they were made from
    entry: dict[str, Any]  # under `fits` in its provenance
    environments: dict[str, Any]


@dataclass(eq=False)
class FitPlan:
    """One method on one data set, in one repeat."""

    data: DataPlan
    labelling: Labelling
    method: str
    task: dict[str, Any]  # all that its key covers
    code: Code
    abilities: Abilities
    sources: list["FitPlan"]  # a variant's base method, or a blend's members
    needs_validation: bool  # its scores on the validation rows are wanted, for a blend or a threshold
    reused: Reused | None = None
    why_not_reused: str = ""

    @cached_property
    def key(self) -> str:
        return key_of(self.task)

    @property
    def id(self) -> str:
        return fit_id(self.data.name, self.method, self.key)

    @property
    def folder(self) -> Path:
        return STORE / self.id

    @property
    def is_blend(self) -> bool:
        return "blend" in self.task["method"]

    @property
    def uses_incomplete_rows(self) -> bool:
        return self.abilities.takes_missing_labels and self.task["method"]["options"].get(
            "missing_labels", True
        )

    @property
    def device(self) -> str:
        return str(self.task["method"]["params"].get("device", "cpu"))

    def __str__(self) -> str:
        repeat = f", repeat {self.data.repeat}" if self.data.repeat else ""
        return f"method '{self.method}' on data set '{self.data.name}'{repeat}"


def fit_id(dataset: str, method: str, key: str) -> str:
    """A fit's folder within a store."""
    return f"{slug(dataset)}/{slug(method)}/{key}"
