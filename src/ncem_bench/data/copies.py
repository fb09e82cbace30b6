"""Which rows are copies of each other: the one rule for splits, the audit and `ncem evaluate`.

Rows are copies if their features are equal, and the columns' own frequencies make such a match very unlikely anywhere
in a file of that size. Labels play no part.
"""

import hashlib
import json
import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from ncem_bench.data.dataset import Dataset, Features, TextRows
from ncem_bench.data.readers.encode import width_of

# The chance of a match, in the whole file, below which equal rows are copies.
_UNLIKELY = 1e-3
_CELLS_AT_ONCE = 2**20
# The information in a letter of a word that no other text has: two bits.
_NATS_PER_LETTER = 2 * math.log(2)


def copy_groups(data: Dataset) -> np.ndarray:
    """Give each row the number of the first row that it copies, or its own."""
    first, own = first_equal_rows(data.inputs), np.arange(len(data.Y))
    if (first == own).all():
        return own
    return np.where(_is_distinctive(data.inputs, data.columns, first), first, own)


def first_equal_rows(inputs: Features | TextRows) -> np.ndarray:
    """Give each row the number of the first row that equals it, be it by chance."""
    return _first_places(fingerprints(inputs))


def _first_places(values: np.ndarray) -> np.ndarray:
    _, first, inverse = np.unique(values, return_index=True, return_inverse=True)
    return first[inverse]


def fingerprints(inputs: Features | TextRows) -> np.ndarray:
    """A 64-bit hash of each row, the same for dense and sparse. Model files store these, so it must not change."""
    X, texts = _features_and_texts(inputs)
    size = max(1, _CELLS_AT_ONCE // max(X.shape[1], 1)) if isinstance(X, np.ndarray) else X.shape[0]
    hashes = bytearray()
    for start in range(0, X.shape[0], size):
        block = sparse.csr_matrix(X[start : start + size], dtype=float, copy=True)
        block.sum_duplicates()
        block.eliminate_zeros()
        cells = np.column_stack([block.indices, _rounded(block.data)]).astype("<f8")
        for first, last, text in zip(block.indptr, block.indptr[1:], texts[start:], strict=False):
            content = json.dumps(list(text)).encode() + cells[first:last].tobytes()
            hashes += hashlib.blake2b(content, digest_size=8).digest()
    return np.frombuffer(hashes, "<u8")


def _features_and_texts(inputs: Features | TextRows) -> tuple[Features, np.ndarray]:
    return (
        (inputs.X, inputs.texts) if isinstance(inputs, TextRows) else (inputs, np.empty((inputs.shape[0], 0)))
    )


def _rounded(values: np.ndarray) -> np.ndarray:
    """To the digits of single precision, which survive a spreadsheet or a float32 column. NaN becomes infinity."""
    fraction, exponent = np.frexp(values)
    return np.where(np.isnan(values), np.inf, np.ldexp(fraction.astype(np.float32).astype(float), exponent))


def _is_distinctive(
    inputs: Features | TextRows, columns: list[dict[str, Any]], first: np.ndarray
) -> np.ndarray:
    """Mark the rows that no other would equal by chance.

    Frequencies are taken over the distinct rows, so that copies do not make their own values look common.
    """
    distinct, inverse = np.unique(first, return_inverse=True)
    X, texts = _features_and_texts(inputs[distinct])
    needed = math.log(len(first) ** 2 / 2 / _UNLIKELY)
    # Minus the log of the chance that another row has all of this row's values.
    surprise = sum(map(_surprise_of_texts, texts.T), np.zeros(len(distinct)))
    filled, of_zeros = surprise > 0, 0.0
    for position, (rows, values, one_hot) in enumerate(_stored_cells(X, columns)):
        # A one-hot column's 1 stands for the whole category.
        zero = 0 if one_hot else -math.log(max(len(distinct) - len(rows), 1) / len(distinct))
        # Cells are missing together, so that is no evidence.
        present = ~np.isnan(values)
        surprise[rows[present]] += _surprise_of_values(_rounded(values[present]), len(distinct))
        surprise[rows] -= zero
        of_zeros += zero
        filled[rows[present]] = True
        if position % 32 == 31 and filled.all() and surprise.min() + of_zeros > needed:
            break
    # Rows with nothing in them, such as documents without a known word, are equal but not the same.
    return (filled & (surprise + of_zeros > needed))[inverse]


def _stored_cells(
    X: Features, columns: list[dict[str, Any]]
) -> Iterator[tuple[np.ndarray, np.ndarray, bool]]:
    """For each feature: the rows in which it is not zero, its values there, and whether it is one-hot."""
    one_hot: list[bool] = []
    for record in columns:
        one_hot += [record.get("encoding") == "one-hot"] * width_of(record)
    size = max(1, _CELLS_AT_ONCE // X.shape[0] if isinstance(X, np.ndarray) else X.shape[1])
    for start in range(0, X.shape[1], size):
        block = sparse.csc_matrix(X[:, start : start + size], dtype=float)
        block.eliminate_zeros()
        for place, span in enumerate(map(slice, block.indptr[:-1], block.indptr[1:]), start):
            yield block.indices[span], block.data[span], bool(one_hot) and one_hot[place]


def _surprise_of_values(values: np.ndarray, n_rows: int) -> np.ndarray:
    """A value that no other row has gets the rate at which any two values coincide, which is tiny if none do."""
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    coincidence = max((counts * (counts - 1)).sum() / n_rows**2, 1 / max(len(counts), 1) ** 2)
    return -np.log(np.where(counts > 1, (counts - 1) / n_rows, min(coincidence, 1 / n_rows)))[inverse]


def _surprise_of_texts(texts: np.ndarray) -> np.ndarray:
    """Each word of a text counts as a column. No text is more surprising than its frequency if rows share it."""
    rows, find_words = Counter(texts), re.compile(r"\w+|\S").findall
    counts = Counter(word for text in texts for word in find_words(text))
    total = counts.total()
    of_word = {
        word: max(math.log(total / count), _NATS_PER_LETTER * len(word) * (count == 1))
        for word, count in counts.items()
    }
    return np.array(
        [
            sum(map(of_word.__getitem__, find_words(text)))
            if rows[text] == 1 or not text
            else math.log(len(texts) / (rows[text] - 1))
            for text in texts
        ],
        float,
    )


@dataclass
class SeenRows:
    """The fingerprints of the rows that a model was trained on."""

    distinctive: np.ndarray
    common: np.ndarray  # of the rows that a new one could equal by chance
    # How many of the training rows did and did not equal another by chance.
    matched: int
    unmatched: int

    @classmethod
    def of(cls, data: Dataset, rows: np.ndarray) -> Self:
        """`rows` are all that training or validation used."""
        inputs = data.inputs[rows]
        prints = fingerprints(inputs)
        first = _first_places(prints)
        distinctive, repeated = _is_distinctive(inputs, data.columns, first), np.bincount(first)[first] > 1
        matched = int((repeated & ~distinctive).sum())
        return cls(
            np.unique(prints[distinctive]), np.unique(prints[~distinctive]), matched, len(rows) - matched
        )

    def find(self, prints: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Mark, among the fingerprints of a whole file, the seen rows and those that are equal by chance.

        One match may be chance where a file full of them is not. So all matches count as seen if there are far more
        than the training rows had among themselves, or if the file has nothing but copies and matches.
        """
        from scipy.stats import betabinom

        copies, matches = np.isin(prints, self.distinctive), np.isin(prints, self.common)
        hits, misses = int(matches.sum()), int((~copies & ~matches).sum())
        usual = self.matched + 1, self.unmatched + 1
        far_more = hits * usual[1] > 4 * misses * usual[0]
        if far_more and (
            copies.sum() * (misses == 0) or betabinom.sf(hits - 1, hits + misses, *usual) < 1e-6
        ):
            return copies | matches, np.zeros_like(matches)
        return copies, matches
