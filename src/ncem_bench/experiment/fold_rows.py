"""Which rows a fold trains on, validates on and is tested on. Fits, exports and imports all ask here."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ncem_bench.data.dataset import Dataset
from ncem_bench.data.split import Split, validation_splits
from ncem_bench.experiment.seeds import derive_seed


@dataclass(frozen=True)
class FoldRows:
    """`groups` and `validation` have a value for each of the rows `train`."""

    fold: int
    train: np.ndarray  # all but the test rows
    test: np.ndarray
    groups: np.ndarray | None = None
    validation: np.ndarray | None = None  # marks the rows of a validation file

    @classmethod
    def of(cls, folds: np.ndarray, fold: int, data: Dataset | None = None) -> Self:
        train = np.flatnonzero(folds != fold)
        extras = (data.groups, data.given_validation) if data else ()
        return cls(
            fold,
            train,
            np.flatnonzero(folds == fold),
            *(None if each is None else each[train] for each in extras),
        )

    @property
    def trained(self) -> np.ndarray:
        """The rows that preprocessing and the final model learn from."""
        return self.train if self.validation is None else self.train[~self.validation]

    def search_seed(self, seed: int) -> int:
        """The method's name is not in it, so all methods hold out the same validation rows."""
        return derive_seed(seed, "fit", self.fold)

    def inner_splits(self, seed: int, enough_rows: int) -> list[Split]:
        """The splits that `ValidationSearch` makes, in the data set's row numbers."""
        from ncem_bench.models.base import draw_seed

        splits = validation_splits(
            len(self.train), draw_seed(self.search_seed(seed)), enough_rows, self.groups, self.validation
        )
        return [(self.train[kept], self.train[held]) for kept, held in splits]
