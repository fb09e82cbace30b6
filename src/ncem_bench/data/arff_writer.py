"""Write a data set in Mulan's format, laid out as Weka would."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse


def arff_lines(
    relation: str, attributes: Sequence[tuple[str, str]], values: np.ndarray | sparse.csr_matrix
) -> Iterator[str]:
    """Yield the lines of an ARFF file with numbers to six decimals, sparse if `values` is.

    `attributes` pairs each name, which must need no quotes, with its type.
    """
    yield f"@relation {relation}\n\n"
    for name, kind in attributes:
        yield f"@attribute {name} {kind}\n"
    yield "\n@data\n"
    if isinstance(values, np.ndarray):
        for row in values:
            yield ",".join(map(_number, row)) + "\n"
        return
    values = values.sorted_indices()
    for start, end in zip(values.indptr[:-1], values.indptr[1:], strict=True):
        pairs = zip(values.indices[start:end].tolist(), values.data[start:end].tolist(), strict=True)
        yield "{" + ",".join(f"{index} {_number(value)}" for index, value in pairs) + "}\n"


def _number(value: float) -> str:
    return "?" if np.isnan(value) else f"{value:.6f}".rstrip("0").removesuffix(".")
