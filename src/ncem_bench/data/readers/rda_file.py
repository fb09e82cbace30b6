"""Rebuild a Mulan ARFF file from the R object of mldr.datasets, the second source of the rcv1 sets.

The object holds a dense data frame, 2.3 GB for rcv1. rdata would keep all of it, twice, so its parser is
given a stream instead and made to drop each column's zeros as it goes. The caller checks the result against
the SHA-256 of the original ARFF file, so this route gives the same bytes or fails.
"""

import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ncem_bench.data import limits
from ncem_bench.data.arff_writer import arff_lines
from ncem_bench.data.download.transfer import SourceError
from ncem_bench.data.readers.source import DECOMPRESSION_ERRORS, open_decompressed
from ncem_bench.data.readers.table import recode

_DERIVED_COLUMNS = (".labelcount", ".SCUMBLE")


class _SparseVector(NamedTuple):
    length: int
    positions: np.ndarray
    values: np.ndarray


def rda_to_arff(rda: Path, arff: Path, relation: str) -> None:
    """Write the data set in an mldr .rda file as sparse ARFF, with values to six decimals."""
    try:
        attributes, values = _read_mldr(rda)
    except ImportError as error:
        raise SourceError(f"rdata cannot be used ({error})") from error
    except (*DECOMPRESSION_ERRORS, ValueError, LookupError, TypeError, AttributeError) as error:
        raise SourceError(f"not an mldr data set ({error!r})") from error
    with arff.open("w", encoding="utf-8", newline="") as stream:
        stream.writelines(arff_lines(relation, attributes, values))


def _read_mldr(rda: Path) -> tuple[list[tuple[str, str]], sparse.csr_matrix]:
    mldr = _items(_parse(rda).value[0])
    frame = {name: item for name, item in _items(mldr["dataset"]).items() if name not in _DERIVED_COLUMNS}
    types = {name: item.value.decode() for name, item in _items(mldr["attributes"]).items()}
    vectors = [_column_values(column) for column in frame.values()]
    starts = np.cumsum([0, *(len(vector.values) for vector in vectors)])
    parts = (
        np.concatenate([v.values for v in vectors]),
        np.concatenate([v.positions for v in vectors]),
        starts,
    )
    values = sparse.csc_matrix(parts, shape=(vectors[0].length, len(vectors))).tocsr()
    return [(name, types[name]) for name in frame], values


def _parse(rda: Path) -> Any:
    from rdata.parser._xdr import ParserXDR

    class StreamingParser(ParserXDR):
        def _parse_array_values(self, dtype: Any, length: int) -> Any:
            limits.check_dense(rda.name, length, 1)
            return super()._parse_array_values(dtype, length)

        def parse_double_array(self) -> Any:
            return _without_zeros(super().parse_double_array())

    parser = StreamingParser(memoryview(b""), expand_altrep=False, altrep_constructor_dict={})
    with open_decompressed(rda) as stream, warnings.catch_warnings(action="ignore"):
        if stream.read(7) not in (b"RDX2\nX\n", b"RDX3\nX\n"):
            raise ValueError("it is not in R's XDR format")
        parser.file = stream
        return parser.parse_all().object


def _without_zeros(values: np.ndarray) -> _SparseVector:
    positions = np.flatnonzero(values).astype(np.int32)
    return _SparseVector(len(values), positions, values[positions])


def _attribute(r_object: Any, wanted: bytes) -> Any:
    """Walk an R object's linked list of attributes."""
    node = r_object.attributes
    while node is not None and node.tag is not None:
        if (node.tag.referenced_object or node.tag).value.value == wanted:
            return node.value[0]
        node = node.value[1]
    return None


def _items(r_list: Any) -> dict[str, Any]:
    names = [name.value.decode() for name in _attribute(r_list, b"names").value]
    return dict(zip(names, r_list.value, strict=True))


def _column_values(column: Any) -> _SparseVector:
    if isinstance(column.value, _SparseVector):
        return column.value
    values = np.ma.filled(np.ma.asarray(column.value, dtype=float), np.nan)
    if levels := _attribute(column, b"levels"):
        values = recode(values - 1, [float(level.value) for level in levels.value])
    return _without_zeros(values)
