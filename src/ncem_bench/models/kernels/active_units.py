"""Products that skip the units which ReLU and dropout have set to zero: most of them, in training.

`encoder.EncoderOps` states each as an equation. The loops run along whole rows, since the encoder's width
is a power of two, and a narrow band of columns would then fall on the same few cache lines.
"""

import numpy as np

from ncem_bench.models.kernels.jit import inlined, kernel
from ncem_bench.models.kernels.lanes import LANES, WIDE, filled, load, store, total

# Eight vector registers of sums, which is enough to hide the latency of an addition.
BAND = max(64, 2 * WIDE)


@inlined
def _list_active(values: np.ndarray, places: np.ndarray, weights: np.ndarray) -> int:
    found = 0
    for place in range(len(values)):
        places[np.uint64(found)], weights[np.uint64(found)] = place, values[place]
        found += values[place] != 0
    return found


@inlined
def _add_weighted_rows(
    out: np.ndarray,
    row: int,
    b: np.ndarray,
    places: np.ndarray,
    weights: np.ndarray,
    count: int,
    scale: float,
) -> None:
    """out[row] += scale * weights[:count] @ b[places[:count]]."""
    columns = b.shape[1]
    banded = columns - columns % BAND
    for column in range(0, banded, BAND):
        band = filled(0.0, BAND)
        for entry in range(count):
            band += weights[entry] * load(b, places[entry] * columns + column, BAND, BAND)
        at = row * columns + column
        store(out, at, BAND, load(out, at, BAND, BAND) + scale * band)
    for column in range(banded, columns, LANES):
        sums, left = filled(0.0, LANES), columns - column
        for entry in range(count):
            sums += weights[entry] * load(b, places[entry] * columns + column, left, LANES)
        at = row * columns + column
        store(out, at, left, load(out, at, left, LANES) + scale * sums)


@kernel
def add_sparse_product(
    out: np.ndarray, indptr: np.ndarray, indices: np.ndarray, data: np.ndarray, b: np.ndarray, scale: float
) -> None:
    """out += scale * a @ b, for `a` in compressed sparse rows, some of whose entries may be zero."""
    if out.shape != (len(indptr) - 1, b.shape[1]):
        raise ValueError("The shapes of a product do not agree.")
    places, weights = np.empty(len(data) + 1, np.int64), np.empty(len(data) + 1, np.float32)
    for i in range(len(out)):
        found = _list_active(data[indptr[i] : indptr[i + 1]], places, weights)
        for entry in range(found):
            places[entry] = indices[np.uint64(indptr[i] + places[entry])]
        if found:
            _add_weighted_rows(out, i, b, places, weights, found, scale)


@kernel
def add_active_product(out: np.ndarray, units: np.ndarray, matrix: np.ndarray) -> None:
    """out += units @ matrix."""
    if out.shape != (len(units), matrix.shape[1]) or units.shape[1] != len(matrix):
        raise ValueError("The shapes of a product do not agree.")
    places, weights = np.empty(len(matrix) + 1, np.int64), np.empty(len(matrix) + 1, np.float32)
    for i in range(len(out)):
        _add_weighted_rows(out, i, matrix, places, weights, _list_active(units[i], places, weights), 1.0)


@kernel
def backward(
    units: np.ndarray, matrix: np.ndarray, delta: np.ndarray, into: np.ndarray, rate: float
) -> np.ndarray:
    """See `EncoderOps.backward`."""
    columns = matrix.shape[1]
    if delta.shape != (len(units), columns) or units.shape[1] != len(matrix) or into.shape != matrix.shape:
        raise ValueError("The shapes of a product do not agree.")
    below, slope = np.zeros_like(units), np.float32(1 / (1 - rate))
    active, counts = _rows_by_unit(units)
    gradient = np.empty(columns + LANES, np.float32)
    for unit in range(len(matrix)):
        rows, found = active[unit], np.int64(counts[unit])
        gradient[:] = 0
        # Four rows at a time share each load. A short group is filled up with its last row, at no weight.
        for entry in range(0, found, 4):
            last = found - 1 - entry
            r0, r1 = rows[entry], rows[entry + min(1, last)]  # type: ignore[operator]
            r2, r3 = rows[entry + min(2, last)], rows[entry + min(3, last)]  # type: ignore[operator]
            u0, u1 = units[r0, unit], units[r1, unit] * (last >= 1)
            u2, u3 = units[r2, unit] * (last >= 2), units[r3, unit] * (last >= 3)
            s0 = s1 = s2 = s3 = filled(0.0, LANES)
            for column in range(0, columns, LANES):
                left = columns - column
                d0, d1 = (
                    load(delta, r0 * columns + column, left, LANES),
                    load(delta, r1 * columns + column, left, LANES),
                )
                d2, d3 = (
                    load(delta, r2 * columns + column, left, LANES),
                    load(delta, r3 * columns + column, left, LANES),
                )
                w = load(matrix, unit * columns + column, left, LANES)
                s0, s1, s2, s3 = s0 + w * d0, s1 + w * d1, s2 + w * d2, s3 + w * d3
                store(
                    gradient,
                    column,
                    LANES,
                    load(gradient, column, LANES, LANES) + u0 * d0 + u1 * d1 + u2 * d2 + u3 * d3,
                )
            below[r0, unit], below[r1, unit] = slope * total(s0), slope * total(s1)
            below[r2, unit], below[r3, unit] = slope * total(s2), slope * total(s3)
        for column in range(0, columns, LANES):
            at, left = unit * columns + column, columns - column
            store(
                into,
                at,
                left,
                load(into, at, left, LANES) + load(gradient, column, LANES, LANES) * (1 / len(units)),
            )
    return below


@inlined
def _rows_by_unit(units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each unit, the rows in which it is active, and how many there are."""
    n_rows, n_units = units.shape
    active, counts = np.empty((n_units, n_rows + 1), np.uint32), np.zeros(n_units, np.uint64)
    places, weights = np.empty(n_units + 1, np.uint64), np.empty(n_units + 1, np.float32)
    for i in range(n_rows):
        for unit in places[: _list_active(units[i], places, weights)]:
            active[unit, counts[unit]] = i
            counts[unit] += np.uint64(1)
    return active, counts
