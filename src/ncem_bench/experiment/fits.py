"""A data set, and one method on it, each keyed by all that determines it."""

import json
import os
import re
import tempfile
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ncem_bench.data.definitions import check_definition, is_local, source_identity
from ncem_bench.experiment.identity import Code
from ncem_bench.experiment.methods import is_neural
from ncem_bench.experiment.seeds import derive_seed
from ncem_bench.files import key_of

if TYPE_CHECKING:
    from ncem_bench.data.dataset import Dataset

STORE = Path("results/fits")
DOWNLOADS = Path("data/raw")

Row = dict[str, Any]

_PREPROCESSING = ("top_features", "binarize")


def folder_name(name: str) -> str:
    """A data set's name in paths that users see: itself, unless it would lead elsewhere."""
    return slug(name) if re.search(r"^\.|[/\\\x00-\x1f]", name) else name


def preprocessing_of(definition: dict[str, Any]) -> dict[str, Any]:
    text = {"text": True} if definition.get("text") else {}
    return {key: definition[key] for key in _PREPROCESSING if key in definition} | text


def slug(name: str) -> str:
    """A name that is safe in a path, and distinct even where the file system ignores case."""
    if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,59}", name):
        return name
    return f"{re.sub(r'[^A-Za-z0-9]+', '_', name)[:40]}-{key_of(name)[:6]}"


@dataclass(frozen=True)
class DataPlan:
    """One data set, split for one repeat."""

    name: str
    definition: dict[str, Any]
    id: str  # the slug and the key of the data
    split: dict[str, Any]  # the repeat's seed, and what else decides its folds
    repeat: int = 0
    only_folds: tuple[int, ...] | None = None
    mirror: str | None = None

    @classmethod
    def of(
        cls, name: str, definition: dict[str, Any], experiment: dict[str, Any], repeat: int = 0
    ) -> "DataPlan":
        """`experiment` is a config, or the provenance of a run."""
        checked = check_definition(definition)
        # Repeat 0 keeps the seed, so adding repeats retrains nothing.
        split = {"seed": derive_seed(experiment["seed"], "repeat", repeat) if repeat else experiment["seed"]}
        if "test_path" in checked or "fold_column" in checked:
            split["split"] = "given" if "test_path" in checked else "column"
        else:
            split |= {key: experiment[key] for key in ("folds", "split")}
        only = tuple(sorted(experiment["only_folds"])) if experiment.get("only_folds") else None
        mirror = experiment.get("mirror") or os.environ.get("NCEM_MIRROR") or None
        return cls(
            name, checked, f"{slug(name)}-{key_of(source_identity(checked))}", split, repeat, only, mirror
        )

    @cached_property
    def n_folds(self) -> int:
        """Only the data can say how many folds their `fold_column` has."""
        if self.split["split"] != "column":
            return self.split.get("folds", 1)
        folds = self.load().folds
        assert folds is not None
        return int(folds.max()) + 1

    @property
    def folds(self) -> list[int]:
        """The folds to run."""
        return list(
            self.only_folds if self.only_folds and self.split["split"] != "given" else range(self.n_folds)
        )

    def load(self) -> "Dataset":
        """For use outside the workflow's jobs. Nothing is left on disk."""
        from ncem_bench.data.dataset import open_dataset

        return open_dataset(self.prepared) if Path(self.prepared).exists() else self.read()

    def read(self) -> "Dataset":
        """From the files themselves. Data that an older release prepared have only part of the schema."""
        from ncem_bench.data.download.fetch import obtain
        from ncem_bench.data.load import read_definition

        with tempfile.TemporaryDirectory(prefix="ncem-") as scratch:
            return read_definition(obtain(self.definition, scratch, self.mirror, DOWNLOADS))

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
    def split_settings(self) -> dict[str, Any]:
        """The user's own folds are the same whatever the seed."""
        return self.split if "folds" in self.split else {"split": self.split["split"]}

    @property
    def split_file(self) -> str:
        return f"data/prepared/{self.id}/folds-{key_of(self.split_settings)}.npz"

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
    bootstrap: list[Row]
    labels: list[Row]  # pooled over its folds and repeats, or none if those are not the wanted ones
    fold_checksum: str | None
    entry: dict[str, Any]  # under `fits` in its provenance
    environments: dict[str, Any]


@dataclass
class FitPlan:
    """One method on one data set, in one repeat."""

    data: DataPlan
    method: str
    task: dict[str, Any]  # all that its key covers
    code: Code
    base: "FitPlan | None"
    members: list["FitPlan"] = field(default_factory=list)  # of a blend
    is_blended: bool = False  # a blend needs its predictions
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
    def needs(self) -> list["FitPlan"]:
        """The fits that must be trained first."""
        return [fit for fit in (self.base, *self.members) if fit and not fit.reused]

    @property
    def neural(self) -> bool:
        return is_neural(self.task["method"]["estimator"])

    @property
    def device(self) -> str:
        return str(self.task["method"]["params"].get("device", "cpu"))

    def __str__(self) -> str:
        repeat = f", repeat {self.data.repeat}" if self.data.repeat else ""
        return f"method '{self.method}' on data set '{self.data.name}'{repeat}"


def fit_id(dataset: str, method: str, key: str) -> str:
    """A fit's folder within a store."""
    return f"{slug(dataset)}/{slug(method)}/{key}"


def chosen_in(row: Row, method: dict[str, Any]) -> dict[str, Any]:
    """What the search of this method chose on a row of folds.csv, apart from the epoch."""
    params = json.loads(row["params"])
    return {name: params[name] for name in method["search"]}
