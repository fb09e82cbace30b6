"""Which rows a fold trains on, validates on and is tested on. Fits, exports and imports all ask here."""

import hashlib
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ncem_bench.data.dataset import TEST, Dataset
from ncem_bench.data.split import NEVER_TESTED, Split, assign_folds, validation_splits


def derive_seed(seed: int, *names: str | int) -> int:
    """A seed hashed from the experiment's, and from only the names that should matter."""
    return int.from_bytes(hashlib.sha256(repr((seed, *names)).encode()).digest()[:4]) >> 1


def folds_of(data: Dataset, split: dict[str, Any]) -> np.ndarray:
    """The fold in which each row is a test row."""
    if data.parts is not None:
        return (data.parts != TEST) * NEVER_TESTED
    if data.folds is not None:
        return data.folds
    seed = derive_seed(split["seed"], "split")
    return assign_folds(data.Y, split["folds"], split["split"], seed, data.groups)


@dataclass(frozen=True)
class FoldRows:
    """`groups` and `validation` have a value for each of the rows `train`."""

    fold: int
    train: np.ndarray  # all but the test rows
    test: np.ndarray
    groups: np.ndarray | None = None
    validation: np.ndarray | None = None  # marks the rows of a validation file

    @classmethod
    def of(cls, folds: np.ndarray, fold: int, data: Dataset) -> Self:
        train = np.flatnonzero(folds != fold)
        groups, validation = (
            None if each is None else each[train] for each in (data.groups, data.given_validation)
        )
        return cls(fold, train, np.flatnonzero(folds == fold), groups, validation)

    @property
    def trained(self) -> np.ndarray:
        """The rows that preprocessing and the final model learn from."""
        return self.train if self.validation is None else self.train[~self.validation]

    def search_seed(self, seed: int) -> int:
        """The method's name is not in it, so all methods hold out the same validation rows."""
        return derive_seed(seed, "fit", self.fold)

    def inner_splits(self, search_seed: int, enough_rows: int) -> list[Split]:
        """The splits that `ValidationSearch` makes, in the data set's row numbers."""
        from ncem_bench.models.base import draw_seed

        splits = validation_splits(
            len(self.train), draw_seed(search_seed), enough_rows, self.groups, self.validation
        )
        return [(self.train[train], self.train[validation]) for train, validation in splits]
