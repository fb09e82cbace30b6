"""Turn a fitted model into a JSON tree and a list of arrays, and back, without running code from either."""

from importlib import import_module
from typing import Any

import numpy as np
import scipy.sparse as sp

import ncem_bench

# The only classes that a file can name. Files hold the short names, so a class may move between modules.
_CLASSES = {
    **{name: f"ncem_bench.{home}" for name, home in ncem_bench._HOMES.items() if name[0].isupper()},
    "InputScaler": "ncem_bench.models.inputs",
    "Links": "ncem_bench.models.links",
    "SecondStage": "ncem_bench.models.second_stage",
    "Preprocessor": "ncem_bench.data.preprocess",
    "TableModel": "ncem_bench.saving.table_model",
    "Pipeline": "sklearn.pipeline",
    "LogisticRegression": "sklearn.linear_model",
    **dict.fromkeys(
        ("StandardScaler", "MaxAbsScaler", "MinMaxScaler", "Normalizer"), "sklearn.preprocessing"
    ),
}


def _class_named(name: str) -> Any:
    return getattr(import_module(_CLASSES[name]), name)


class Encoder:
    def __init__(self) -> None:
        self.arrays: list[np.ndarray] = []
        self._places: dict[int, int] = {}

    def encode(self, value: Any) -> Any:
        if value is None or type(value) in (bool, int, float, str):
            return value
        if isinstance(value, list):
            return [self.encode(item) for item in value]
        if isinstance(value, tuple):
            return {"tuple": self.encode(list(value))}
        if isinstance(value, dict):
            return {"dict": [[self.encode(key), self.encode(item)] for key, item in value.items()]}
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, np.ndarray):
            return (
                {"strings": [str(item) for item in value]}
                if value.dtype == object
                else {"array": self._place(value)}
            )
        if isinstance(value, sp.csr_matrix):
            return {"csr": self.encode([value.data, value.indices, value.indptr, list(value.shape)])}
        if isinstance(value, np.random.RandomState | np.random.Generator):
            return None  # only fitting draws from a `random_state`
        name = type(value).__name__
        if name not in _CLASSES or _class_named(name) is not type(value):
            raise ValueError(
                f"A {name} cannot be saved without pickle. save_model takes the estimators of ncem_bench, "
                "alone or in a Pipeline after scikit-learn's scalers."
            )
        return {"class": name, "state": {key: self.encode(item) for key, item in vars(value).items()}}

    def _place(self, array: np.ndarray) -> int:
        if id(array) not in self._places:
            self._places[id(array)] = len(self.arrays)
            self.arrays.append(array)
        return self._places[id(array)]


class Decoder:
    def __init__(self, arrays: list[np.ndarray]) -> None:
        self.arrays = arrays
        self.objects: list[Any] = []

    def decode(self, node: Any) -> Any:
        match node:
            case list():
                return [self.decode(item) for item in node]
            case {"tuple": items}:
                return tuple(self.decode(items))
            case {"dict": pairs}:
                return dict(self.decode(pairs))
            case {"strings": items}:
                return np.array(items, dtype=object)
            case {"array": place}:
                return self.arrays[place]
            case {"csr": parts}:
                *arrays, shape = self.decode(parts)
                matrix = sp.csr_matrix(tuple(arrays), shape=tuple(shape))
                matrix.check_format(full_check=True)
                return matrix
            case {"class": name, "state": state}:
                if name not in _CLASSES:
                    raise ValueError(f"it names the class '{name}', which a model file may not hold")
                restored = object.__new__(_class_named(name))
                vars(restored).update({key: self.decode(item) for key, item in state.items()})
                self.objects.append(restored)
                return restored
            case dict():
                raise ValueError(f"it has an unknown kind of entry, {sorted(node)}")
        return node
