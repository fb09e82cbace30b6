"""MATLAB files that hold a feature matrix and a label matrix, either way round."""

import io
import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import io as matlab
from scipy import sparse

from ncem_bench.data import limits
from ncem_bench.data.options import FileForm, ReadOptions
from ncem_bench.data.readers.table import Column, Table, join
from ncem_bench.errors import InputError, suggest

_USUAL_NAMES = {
    "features": {"x", "data", "features", "feature", "fea"},
    "labels": {"y", "target", "targets", "labels", "label", "gnd"},
}
_NUMERIC_CLASSES = ("double", "single", "int", "uint", "logical", "sparse")

_Shapes = dict[str, tuple[int, int]]


def read_mat(source: str, data: bytes, label_matrices: Sequence[str] | None, options: ReadOptions) -> Table:
    """Read features as x1, x2, ... and labels as y1, y2, ... Lists of matrices are joined pair by pair."""
    if data.startswith((b"MATLAB 7.3", b"\x89HDF")):
        raise InputError(f"{source} is an HDF5 (version 7.3) file. Save it again with save(..., '-v7').")
    listing = _guarded(source, lambda: matlab.whosmat(io.BytesIO(data)))
    shapes = {n: shape for n, shape, kind in listing if len(shape) == 2 and kind.startswith(_NUMERIC_CLASSES)}
    cells = [name for name, _, kind in listing if kind == "cell"]
    if options.features is None and {*(trained := options.trained.get("features", [""]))} <= {
        *shapes,
        *cells,
    }:
        options = replace(options, features=trained)
    wanted = options.features or [name for name in cells if name.lower() in _USUAL_NAMES["features"]]
    joined = {
        name: _joined_views(source, data, name, shapes, options)
        for name in wanted
        if name in cells and (options.features or _USUAL_NAMES["features"].isdisjoint(map(str.lower, shapes)))
    }
    shapes |= {name: matrix.shape for name, matrix in joined.items()}
    feature_names = _chosen(source, shapes, options.features, "features")
    if options.labels_optional:
        # New rows need no labels, even if the training file's matrix is named.
        usual = [name for name in shapes if name.lower() in _USUAL_NAMES["labels"]]
        label_matrices = [name for name in label_matrices or usual if name in shapes]
    label_names = _chosen(source, shapes, label_matrices, "labels")
    unlabelled = options.labels_optional and not label_names
    if not unlabelled:
        _chosen(source, shapes, options.transposed or [], "transposed")
    if not feature_names or (len(feature_names) != len(label_names) and not unlabelled):
        raise InputError(f"{source}: `features` and `labels` must name equally many matrices, at least one.")
    if len({*feature_names, *label_names}) < len(feature_names) + len(label_names):
        raise InputError(f"{source}: `features` and `labels` name one matrix twice. Name each once.")
    # whosmat calls a sparse logical matrix "logical", so only plain "sparse" escapes the dense limit.
    for name, shape, kind in listing:
        if name in (*feature_names, *label_names):
            limits.check_columns(f"{source}, matrix '{name}'", min(shape))
            if kind != "sparse" or name in label_names:
                limits.check_dense(f"{source}, matrix '{name}'", *shape)
    pairs = zip(feature_names) if unlabelled else zip(feature_names, label_names, strict=True)
    return join([_read_pair(source, data, pair, shapes, joined, options) for pair in pairs])


def _joined_views(source: str, data: bytes, name: str, shapes: _Shapes, options: ReadOptions) -> Any:
    """Multi-view data keep a matrix for each view in a cell array. Their features are put side by side."""
    views = list(_guarded(source, lambda: matlab.loadmat(io.BytesIO(data), variable_names=[name]))[name].flat)
    numeric = all(view.ndim == 2 and view.dtype.kind in "biufc" for view in views)
    axes = [axis for axis in (0, 1) if numeric and len({view.shape[axis] for view in views}) == 1]
    if not axes:
        raise InputError(
            f"{source}: the cells of '{name}' are not matrices with one number of instances. Join them."
        )
    sizes = {size for shape in shapes.values() for size in shape}
    axis = max(axes, key=lambda axis: (views[0].shape[axis] in sizes, views[0].shape[axis] * bool(sizes)))
    if options.transposed is not None and len(axes) == 2:
        axis = int(name in options.transposed)
    if any(map(sparse.issparse, views)):
        return (sparse.vstack if axis else sparse.hstack)(list(map(sparse.csr_matrix, views)), format="csr")
    return np.concatenate(views, axis=1 - axis)


def _guarded(source: str, read: Callable[[], Any]) -> Any:
    try:
        return read()
    except (matlab.matlab.MatReadError, ValueError, TypeError, OSError, LookupError, zlib.error) as error:
        raise InputError(
            f"{source} is not a readable MATLAB file ({error}). Save it again with -v7."
        ) from error


def _chosen(source: str, shapes: _Shapes, given: Sequence[str] | None, role: str) -> list[str]:
    if given is None:
        given = [name for name in shapes if name.lower() in _USUAL_NAMES[role]]
        if len(given) != 1:
            held = ", ".join(f"{name} ({rows} x {columns})" for name, (rows, columns) in shapes.items())
            raise InputError(
                f"{source}: it is not clear which matrix holds the {role}. Name them with `features: NAME` "
                f"and `labels: {{matrix: NAME}}`. The numeric matrices are: {held or 'none'}."
            )
    for name in given:
        if name not in shapes:
            raise InputError(f"{source} has no numeric matrix '{name}' for `{role}`. {suggest(name, shapes)}")
    return list(given)


def _orientation(source: str, pair: Sequence[str], shapes: _Shapes, options: ReadOptions) -> Sequence[int]:
    """Return the axis along which the instances lie, in the feature matrix and in any label matrix."""
    transposed = options.transposed
    if len(pair) == 1:
        # New rows without labels: the model's number of features shows the way round, unless both sides have it.
        fits = [axis for axis in (0, 1) if shapes[pair[0]][1 - axis] == len(options.types)]
        if transposed is None and len(fits) == 1:
            return fits
        return [int(pair[0] in (options.trained.get("transposed", ()) if transposed is None else transposed))]
    x, y = shapes[pair[0]], shapes[pair[1]]
    fitting = [(i, j) for i in (0, 1) for j in (0, 1) if x[i] == y[j] > 0]
    if transposed is not None:
        fitting = [axes for axes in fitting if axes == (pair[0] in transposed, pair[1] in transposed)]
    # With as many features as labels both sides match, and the longer is taken for the instances.
    instances = max((x[i] for i, _ in fitting), default=0)
    fitting = [(i, j) for i, j in fitting if x[i] == instances]
    if len(fitting) > 1 and "transposed" in options.trained:
        trained = tuple(name in options.trained["transposed"] for name in pair)
        fitting = [axes for axes in fitting if axes == trained] or fitting
    if len(fitting) == 1:
        return fitting[0]
    described = f"{source}: '{pair[0]}' is {x[0]} x {x[1]} and '{pair[1]}' is {y[0]} x {y[1]}"
    if fitting:
        raise InputError(
            f"{described}, so instances may be rows or columns. List the matrices that have one column per "
            "instance under `transposed`, or give [] for none."
        )
    raise InputError(f"{described}, so their instances do not match. Check the names, and any `transposed`.")


def _read_pair(
    source: str,
    data: bytes,
    pair: Sequence[str],
    shapes: _Shapes,
    joined: dict[str, Any],
    options: ReadOptions,
) -> Table:
    axes = _orientation(source, pair, shapes, options)
    widths = [shapes[name][1 - axis] for name, axis in zip(pair, axes, strict=True)]
    limits.check_columns(source, sum(widths))
    stored = _guarded(source, lambda: matlab.loadmat(io.BytesIO(data), variable_names=pair)) | joined
    for name in pair:
        if np.iscomplexobj(stored[name]):
            raise InputError(f"{source}: matrix '{name}' is complex. Save its real part.")
        if sparse.issparse(stored[name]):
            _guarded(source, stored[name].tocsc().check_format)
    X, *rest = (
        (stored[n].T if axis else stored[n]).astype(float) for n, axis in zip(pair, axes, strict=True)
    )
    Y = rest[0] if rest else np.empty((X.shape[0], 0))
    if sparse.issparse(X):
        values = sparse.csr_matrix(sparse.hstack([X, sparse.csr_matrix(Y)]))
    else:
        values = np.hstack([X, Y if isinstance(Y, np.ndarray) else Y.toarray()])
    features, labels = [f"x{n + 1}" for n in range(X.shape[1])], [f"y{n + 1}" for n in range(Y.shape[1])]
    origins: list[tuple[str, Sequence[int]]] = [(f"{source} ({', '.join(pair)})", range(1, X.shape[0] + 1))]
    form = FileForm(transposed=[name for name, axis in zip(pair, axes, strict=True) if axis])
    return Table(
        origins[0][0], "mat", list(map(Column, features + labels)), values, origins, labels, form=form
    )
