"""Shifts are planted here by slicing, and must be found from the data alone."""

import numpy as np
import pytest
import scipy.sparse as sp
from shifted import is_close, planted

from ncem_bench.data.audit.shifts import find_shifts
from ncem_bench.data.dataset import Dataset
from ncem_bench.data.repair import labels_sha256, repair
from ncem_bench.errors import InputError


def topics(seed=0, rows=1500, labels=50):
    rng = np.random.default_rng(seed)
    rates = rng.dirichlet(np.full(labels, 0.15), 12) * 4
    Y = rng.random((rows, labels)) < rates[rng.integers(12, size=rows)] + 0.004
    return Y @ rng.normal(size=(labels, 80)) + rng.normal(size=(rows, 80)), Y


@pytest.mark.parametrize("fate", ["wrapped", "dropped", "spilled"])
@pytest.mark.parametrize(
    ("start", "stop", "by"), [(0, 400, 7), (611, 833, -1), (1000, 1500, -13), (200, 1300, 4)]
)
def test_a_planted_shift_is_found(start, stop, by, fate):
    X, Y = planted(*topics(), start, stop, by, fate)
    (found,), _ = find_shifts(X, Y)
    assert is_close(found, start, stop, by)
    # Too few labels cross the edge in the shortest block to show where they went.
    assert found.fate == fate or by == -1


def test_two_blocks_are_both_found_and_undone():
    X, Y = topics(1)
    found, restored = find_shifts(*planted(*planted(X, Y, 100, 400, 3, "wrapped"), 900, 1300, -8, "wrapped"))
    assert sorted(shift.by for shift in found) == [-8, 3]
    assert (restored != Y).any(1).sum() <= 6


@pytest.mark.parametrize("seed", range(4))
def test_sorting_is_not_a_shift(seed):
    X, Y = topics(seed, labels=(8, 20, 50, 90)[seed])
    for order in (np.arange(len(Y)), np.lexsort(Y.T), np.lexsort(Y.T[np.argsort(Y.sum(0))])):
        assert find_shifts(X[order], Y[order])[0] == []


def test_a_repair_restores_the_rows_and_refuses_data_that_it_does_not_fit():
    X, Y = topics()
    X[:, -5:] = 0
    fault = {"first_row": 101, "last_row": 400, "columns": 5, "labels_sha256": labels_sha256(Y)}
    broken_X, broken_Y = planted(X, Y, 100, 400, -5, "spilled")
    for wrap in (np.array, sp.csr_matrix):
        mended = repair(Dataset(wrap(broken_X), broken_Y.astype(int), [], []), fault)
        np.testing.assert_array_equal(mended.Y, Y)
        np.testing.assert_array_equal(sp.csr_matrix(mended.X).toarray(), X)
    for wrong, words in (
        ({"last_row": 900}, "does not fit"),
        ({"last_row": 300}, "SHA-256"),
        ({"columns": 99}, "have"),
    ):
        with pytest.raises(InputError, match=words):
            repair(Dataset(broken_X, broken_Y.astype(int), [], []), fault | wrong)
