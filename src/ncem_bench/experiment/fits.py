"""A data set, and one method on it, each keyed by all that determines it."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ncem_bench.data.definitions import check_definition, is_local, source_identity
from ncem_bench.experiment.identity import Code
from ncem_bench.files import key_of

STORE = Path("results/fits")
DOWNLOADS = Path("data/raw")

Row = dict[str, Any]

_PREPROCESSING = ("top_features", "binarize")


def preprocessing_of(definition: dict[str, Any]) -> dict[str, Any]:
    return {key: definition[key] for key in _PREPROCESSING if key in definition}


def slug(name: str) -> str:
    """A name that is safe in a path, and distinct even where the file system ignores case."""
    if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,59}", name):
        return name
    return f"{re.sub(r'[^A-Za-z0-9]+', '_', name)[:40]}-{key_of(name)[:6]}"


@dataclass(frozen=True)
class DataPlan:
    name: str
    definition: dict[str, Any]
    id: str  # the slug and the key of the data
    split: dict[str, Any]

    @classmethod
    def of(cls, name: str, definition: dict[str, Any], split: dict[str, Any]) -> "DataPlan":
        checked = check_definition(definition)
        return cls(name, checked, f"{slug(name)}-{key_of(source_identity(checked))}", split)

    @property
    def is_ready(self) -> bool:
        return Path(self.prepared).exists() and Path(self.split_file).exists()

    @property
    def receipt(self) -> str | None:
        """The download rule's output, or None if the data are the user's own files."""
        return None if is_local(self.definition) else f"{DOWNLOADS}/{self.id}/receipt.json"

    @property
    def prepared(self) -> str:
        return f"data/prepared/{self.id}/data.npz"

    @property
    def split_file(self) -> str:
        return f"data/prepared/{self.id}/folds-{key_of(self.split)}.npz"

    @property
    def preprocessing(self) -> dict[str, Any]:
        return preprocessing_of(self.definition)


@dataclass(frozen=True)
class Reused:
    """One method's scores on one data set, as another experiment recorded them."""

    folder: str
    stores: list[Path]  # where their predictions may be
    rows: dict[int, Row]  # by fold
    conditional: dict[int, Row]
    fold_checksum: str | None
    entry: dict[str, Any]  # under `fits` in its provenance
    environments: dict[str, Any]


@dataclass
class FitPlan:
    """One method on one data set."""

    data: DataPlan
    method: str
    task: dict[str, Any]  # all that its key covers
    code: Code
    base: "FitPlan | None"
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
    def neural(self) -> bool:
        return "first_rung" in self.task["method"]["options"]

    @property
    def device(self) -> str:
        method = self.task["method"]
        return str(method["params"].get("device", "cpu")) if self.neural else "cpu"

    def __str__(self) -> str:
        return f"method '{self.method}' on data set '{self.data.name}'"


def fit_id(dataset: str, method: str, key: str) -> str:
    """A fit's folder within a store."""
    return f"{slug(dataset)}/{slug(method)}/{key}"


def chosen_in(row: Row, method: dict[str, Any]) -> dict[str, Any]:
    """What the search of this method chose on a row of folds.csv, apart from the epoch."""
    params = json.loads(row["params"])
    return {name: params[name] for name in method["search"]}
