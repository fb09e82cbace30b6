"""What a fit may see of a data set."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ncem_bench.data.dataset import Dataset
from ncem_bench.experiment.plan.folds import FoldRows, derive_seed


@dataclass(frozen=True)
class View:
    """The search, the refit and a blend get their labels from here alone, so none can reach a test label."""

    inputs: Any  # of all rows: features, or features with text
    Y: np.ndarray  # of the rows `rows.train`
    rows: FoldRows
    preprocessing: dict[str, Any]
    seed: int  # of the search
    label_names: list[str]
    ids: list[str] | None = None
    known: Any = (
        None  # half of each test row's labels, with the others masked. Only the fitted model gets them
    )

    @classmethod
    def of(cls, data: Dataset, rows: FoldRows, preprocessing: dict[str, Any], seed: int) -> Self:
        """`seed` is the repeat's."""
        noise = np.random.default_rng(derive_seed(seed, "reveal", rows.fold)).random(data.Y[rows.test].shape)
        revealed = noise.argsort(axis=1).argsort(axis=1) < data.Y.shape[1] // 2
        # float32 is the estimators' own type, which spares them a copy of what may be the largest array.
        Y = data.Y[rows.train].astype(np.float32)
        known = np.ma.masked_array(data.Y[rows.test] * revealed, ~revealed, np.float32)
        return cls(
            data.inputs, Y, rows, preprocessing, rows.search_seed(seed), data.label_names, data.ids, known
        )

    def labels_of(self, rows: np.ndarray) -> np.ndarray:
        return self.Y[self.places_of(rows)]

    def places_of(self, rows: np.ndarray) -> np.ndarray:
        """Where these training rows are in `Y`."""
        return np.searchsorted(self.rows.train, rows)
