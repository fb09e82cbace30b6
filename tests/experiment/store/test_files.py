"""A record on disk."""

import errno
import os

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import rankdata

from ncem_bench.experiment.fitting.record import Record
from ncem_bench.experiment.store import files


def test_large_scores_shrink_but_keep_their_order_their_ties_and_their_side_of_a_half(tmp_path, monkeypatch):
    scores = expit(np.random.default_rng(0).normal(-4, 8, (400, 500)))
    scores[0, :4] = 0.5 - 1e-12, 1 - 1e-12, 1, 1
    files.put(tmp_path, 0, Record(scores=scores))
    monkeypatch.setattr(files, "_LARGE_CELLS", 1000)
    files.put(tmp_path, 1, Record(scores=scores))
    whole, short = (files.open_record(tmp_path / name).scores for name in ("fold-0.npz", "fold-1.npz"))
    np.testing.assert_array_equal(whole, scores)
    np.testing.assert_array_equal(rankdata(short), rankdata(scores))
    assert short == pytest.approx(scores, rel=1e-7) and short[0, 0] < 0.5
    assert (tmp_path / "fold-1.npz").stat().st_size < 0.7 * (tmp_path / "fold-0.npz").stat().st_size


def test_a_full_disk_leaves_the_old_fit_and_no_partial_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    files.put(tmp_path, 0, Record(scores=np.ones(3)))
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        files.put(tmp_path, 0, Record(scores=np.zeros(3)))
    assert [path.name for path in tmp_path.iterdir()] == ["fold-0.npz"]
    assert files.open_record(tmp_path / "fold-0.npz").scores.tolist() == [1, 1, 1]
