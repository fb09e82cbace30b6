"""Write an experiment's splits and each fold's data, so that another tool can run on exactly those."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import io, sparse
from sklearn.datasets import dump_svmlight_file

from ncem_bench.data import limits
from ncem_bench.data.arff_writer import arff_lines, label_xml
from ncem_bench.data.dataset import Dataset, Features, dense_columns
from ncem_bench.data.text import make_preprocessor
from ncem_bench.errors import InputError
from ncem_bench.experiment.config.checks import Config
from ncem_bench.experiment.plan.data import DataPlan, folder_name, plan_data
from ncem_bench.experiment.plan.folds import FoldRows, folds_of
from ncem_bench.files import atomic_path, write_text
from ncem_bench.report.files import as_text, write_table


@dataclass(frozen=True)
class _Rows:
    numbers: np.ndarray
    X: Features
    Y: np.ndarray
    feature_names: list[str]
    label_names: list[str]
    ids: dict[str, list[str]]  # empty, or the id column


def export(config: Config, output: Path, file_format: str, raw: bool = False) -> Iterator[Path]:
    """Yield each data set's folder once it is written."""
    for dataset, repeats in plan_data(config).items():
        folder, data, splits = output / folder_name(dataset), repeats[0].load(), list[pd.DataFrame]()
        for plan in repeats:
            folds = folds_of(data, plan.split)
            for rows in (FoldRows.of(folds, fold, data) for fold in plan.folds):
                splits += _split_tables(plan, data, rows, config["validation_rows"])
                place = folder / f"repeat-{plan.repeat}" / f"fold-{rows.fold}"
                for name, chosen in _files(plan, data, rows, raw):
                    with atomic_path(place / f"{name}.{file_format}") as partial:
                        WRITERS[file_format](partial, chosen)
                    write_text(place / f"{name}.rows", "".join(f"{row}\n" for row in chosen.numbers))
        write_table(folder / "splits.csv", pd.concat(splits))
        write_text(folder / "labels.txt", "".join(f"{label}\n" for label in data.label_names))
        if file_format == "arff":
            write_text(folder / "labels.xml", label_xml(data.label_names))
        yield folder


def _ids(plan: DataPlan, data: Dataset, rows: np.ndarray) -> dict[str, list[str]]:
    return {str(plan.definition["id_column"]): [data.ids[row] for row in rows]} if data.ids else {}


def _split_tables(plan: DataPlan, data: Dataset, rows: FoldRows, enough_rows: int) -> Iterator[pd.DataFrame]:
    every_row = np.arange(len(data.Y))
    for inner_fold, (_, validation) in enumerate(
        rows.inner_splits(rows.search_seed(plan.split["seed"]), enough_rows)
    ):
        part = np.full(len(every_row), "train", object)
        part[validation], part[rows.test] = "validation", "test"
        places = {
            "row": every_row,
            "repeat": plan.repeat,
            "fold": rows.fold,
            "inner_fold": inner_fold,
            "part": part,
        }
        yield pd.concat([pd.DataFrame(places), pd.DataFrame(_ids(plan, data, every_row))], axis=1)


def _files(plan: DataPlan, data: Dataset, rows: FoldRows, raw: bool) -> Iterator[tuple[str, _Rows]]:
    """The features are those that our own methods get, unless `raw`."""
    if raw and data.texts:
        raise InputError(
            f"'{plan.name}' has text, which --raw cannot write. Read your own files with its splits.csv."
        )
    inputs: Any = data.inputs
    preprocessor: Any = None if raw else make_preprocessor(plan.preprocessing).fit(inputs[rows.trained])
    names = preprocessor.names_out(data.feature_names) if preprocessor else data.feature_names
    files = {"train": rows.trained, "validation": np.setdiff1d(rows.train, rows.trained), "test": rows.test}
    for name, numbers in files.items():
        if len(numbers):
            X = preprocessor.transform(inputs[numbers]) if preprocessor else data.X[numbers]
            yield name, _Rows(numbers, X, data.Y[numbers], names, data.label_names, _ids(plan, data, numbers))


def _write_csv(path: Path, rows: _Rows) -> None:
    limits.check_dense("A CSV file, unlike --format arff or libsvm", len(rows.Y), len(rows.feature_names))
    table = pd.concat(
        [
            pd.DataFrame({"row": rows.numbers}),
            pd.DataFrame({name: list(map(as_text, ids)) for name, ids in rows.ids.items()}),
            pd.DataFrame(dense_columns(rows.X, slice(None)), columns=rows.feature_names),
            pd.DataFrame(rows.Y, columns=rows.label_names).astype("Int64"),
        ],
        axis=1,
    )
    table.rename(columns=as_text).to_csv(path, index=False)


def _write_arff(path: Path, rows: _Rows) -> None:
    """MEKA reads the number of labels from the relation's name, and Mulan their names from labels.xml."""
    attributes = [(name, "{0,1}") for name in rows.label_names] + [
        (name, "numeric") for name in rows.feature_names
    ]
    if isinstance(rows.X, np.ndarray):
        values = np.hstack([rows.Y, rows.X])
    else:
        values = sparse.hstack([sparse.csr_matrix(rows.Y, dtype=float), rows.X], format="csr")
    with path.open("w", encoding="utf-8", newline="") as stream:
        stream.writelines(arff_lines(f"export: -C {len(rows.label_names)}", attributes, values, exact=True))


def _write_libsvm(path: Path, rows: _Rows) -> None:
    X = sparse.csr_matrix(rows.X)
    if np.isnan(rows.Y).any() or np.isnan(X.data).any():
        raise InputError("LIBSVM files cannot hold missing values. Choose another --format.")
    # Readers take a file's width from its highest index, so every file states the last feature, even as a zero.
    if X.shape[1] - 1 not in X[0].indices:
        end = X.indptr[1]
        arrays = (
            np.insert(X.data, end, 0),
            np.insert(X.indices, end, X.shape[1] - 1),
            X.indptr + (np.arange(len(X.indptr)) > 0),
        )
        X = sparse.csr_matrix(arrays, shape=X.shape)
    dump_svmlight_file(X, rows.Y, str(path), zero_based=False, multilabel=True)


def _write_mat(path: Path, rows: _Rows) -> None:
    names = {key: np.array(getattr(rows, key), object) for key in ("feature_names", "label_names")}
    io.savemat(
        path,
        {"X": rows.X, "Y": rows.Y.astype(float), "row": rows.numbers[:, None].astype(float), **names},
        do_compression=True,
    )


WRITERS: dict[str, Callable[[Path, _Rows], None]] = {
    "csv": _write_csv,
    "arff": _write_arff,
    "libsvm": _write_libsvm,
    "mat": _write_mat,
}
