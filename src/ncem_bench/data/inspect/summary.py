"""The figures that `ncem inspect` prints of a data set."""

from typing import Any

import numpy as np

from ncem_bench.data.audit.columns import RARE_BELOW
from ncem_bench.data.dataset import Dataset
from ncem_bench.data.inspect.label_proposals import some
from ncem_bench.data.schema.encode import Record
from ncem_bench.data.splits.fingerprints import first_equal_rows
from ncem_bench.label_matrix import count_known, count_positives, count_rows_without_labels, count_unknown
from ncem_bench.words import counted


def summary_of(dataset: Dataset, key: str) -> list[list[str]]:
    """Sections of lines. `key` is `labels` or `targets`."""
    figures, about_outputs = _of_targets(dataset) if key == "targets" else _of_labels(dataset)
    return [_statistics(dataset, key, figures), _column_types(dataset), about_outputs]


def _statistics(dataset: Dataset, key: str, of_outputs: dict[str, Any]) -> list[str]:
    X, Y = dataset.X, dataset.Y
    stored = X if isinstance(X, np.ndarray) else X.data
    n_rows, n_features = X.shape
    figures = {"Rows": n_rows, "Features": _count_of_features(dataset), **of_outputs}
    if n_features:
        density = np.count_nonzero(np.nan_to_num(stored)) / (n_rows * n_features)
        figures["Non-zero features"] = f"{density:.1%}"
        figures["Missing features"] = f"{np.isnan(stored).sum()} values"
    figures[f"Missing {key}"] = f"{count_unknown(Y)} values"
    return [f"{name:<21}{figure}" for name, figure in figures.items()]


def _count_of_features(dataset: Dataset) -> str:
    """Texts and pictures become features only later, so they are named and not counted."""
    sources = []
    if dataset.columns:
        sources.append(f"{dataset.X.shape[1]}, from {counted(len(dataset.columns), 'column')}")
    if dataset.texts:
        sources.append("made from the text")
    if dataset.schema.image:
        sources.append("made from the pictures")
    return ", and more ".join(sources) or "none"


def _column_types(dataset: Dataset) -> list[str]:
    groups = {}
    if dataset.texts:
        groups["text"] = list(dataset.texts)
    if dataset.schema.image:
        groups["of pictures"] = [dataset.schema.image["column"]]
    if dataset.ids:
        groups["id"] = [dataset.reading["id_column"]]
    for record in dataset.columns:
        kind, size = _kind_and_size(record)
        groups.setdefault(kind, []).append(f"{record['name']} ({size})" if size else record["name"])
    return ["Column types:", *(f"  {len(names)} {kind}: {some(names)}" for kind, names in groups.items())]


def _kind_and_size(record: Record) -> tuple[str, str]:
    if record["type"] == "numeric":
        return "numeric", ""
    if record["type"] == "vector":
        return "of number lists, a feature for each", f"{record['width']} numbers"
    if record["type"] == "tags":
        return "of tags, a feature for each", f"{len(record['categories'])} tags"
    if record["encoding"] == "binary":
        return "nominal, as one 0/1 column", ""
    return "nominal, one-hot", f"{len(record['categories'])} values"


def _of_targets(dataset: Dataset) -> tuple[dict[str, Any], list[str]]:
    ranges = zip(dataset.label_names, np.fmin.reduce(dataset.Y), np.fmax.reduce(dataset.Y), strict=True)
    shown = [f"{name} ({lowest:g} to {highest:g})" for name, lowest, highest in ranges]
    return {"Targets": dataset.Y.shape[1]}, [f"Targets (range): {some(shown)}"]


def _of_labels(dataset: Dataset) -> tuple[dict[str, Any], list[str]]:
    Y = dataset.Y
    # Each label's share of the rows on which it is known.
    shares = count_positives(Y, 0) / np.maximum(count_known(Y, 0), 1)
    figures = {
        "Labels": Y.shape[1],
        "Cardinality": f"{shares.sum():.3f} labels a row",
        "Distinct label sets": len(np.unique(first_equal_rows(Y))),
        "Rows with no label": count_rows_without_labels(Y),
    }
    counts = sorted(
        zip(count_positives(Y, 0).tolist(), dataset.label_names, strict=True), key=lambda pair: -pair[0]
    )
    rare = [f"{name} ({count})" for count, name in reversed(counts) if count < RARE_BELOW]
    return figures, [
        f"Labels (positive rows): {some([f'{name} ({count})' for count, name in counts])}",
        f"Rare labels (under {RARE_BELOW} positive rows): {some(rare) or 'none'}",
    ]
