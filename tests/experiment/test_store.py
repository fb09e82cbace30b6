"""What storing does to a large matrix of scores."""

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import rankdata

from ncem_bench.experiment import store


def test_large_scores_shrink_but_keep_their_order_their_ties_and_their_side_of_a_half(tmp_path, monkeypatch):
    scores = expit(np.random.default_rng(0).normal(-4, 8, (400, 500)))
    scores[0, :4] = 0.5 - 1e-12, 1 - 1e-12, 1, 1
    store.save_fit(tmp_path / "whole.npz", {"scores": scores}, {})
    monkeypatch.setattr(store, "_LARGE_CELLS", 1000)
    store.save_fit(tmp_path / "short.npz", {"scores": scores}, {})
    whole, short = (store.open_fit(tmp_path / name)[0]["scores"] for name in ("whole.npz", "short.npz"))
    np.testing.assert_array_equal(whole, scores)
    np.testing.assert_array_equal(rankdata(short), rankdata(scores))
    assert short == pytest.approx(scores, rel=1e-7) and short[0, 0] < 0.5
    assert (tmp_path / "short.npz").stat().st_size < 0.7 * (tmp_path / "whole.npz").stat().st_size
