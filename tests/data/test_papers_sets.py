"""The paper's 15 data sets: their sizes, and what the audit finds in them."""

import numpy as np
import pytest
import scipy.sparse as sp
from shifted import is_close, planted

from ncem_bench.data.audit import audit
from ncem_bench.data.audit.shifts import find_shifts
from ncem_bench.data.download.fetch import obtain
from ncem_bench.data.load import read_definition
from ncem_bench.data.repair import labels_sha256

# Table II of the paper: rows, features, labels, cardinality. For rcv1 it counts the top 2% of features.
TABLE_II = {
    "scene": (2407, 294, 6, 1.074),
    "emotions": (593, 72, 6, 1.869),
    "yeast": (2417, 103, 14, 4.237),
    "medical": (978, 1449, 45, 1.245),
    "enron": (1702, 1001, 53, 3.378),
    "rcv1subset1": (6000, 944, 101, 2.880),
    "rcv1subset2": (6000, 944, 101, 2.634),
    "rcv1subset3": (6000, 944, 101, 2.614),
    "rcv1subset4": (6000, 944, 101, 2.484),
    "rcv1subset5": (6000, 944, 101, 2.642),
    "bibtex": (7395, 1836, 159, 2.402),
    "corel5k": (5000, 499, 374, 3.522),
    "corel16k001": (13766, 500, 153, 2.859),
    "corel16k002": (13761, 500, 164, 2.882),
    "corel16k003": (13760, 500, 154, 2.829),
}
# The rows from 0, the columns moved, and the start of the repaired labels' SHA-256.
RCV1 = {
    "rcv1subset1": (3000, 6000, 1, "aeb70d2a1dc16ddf"),
    "rcv1subset2": (3000, 6000, 12, "b2ac9fa2e4ca6021"),
    "rcv1subset3": (3000, 6000, 14, "034d3f76fb5edb95"),
    "rcv1subset4": (3000, 6000, 24, "ec9cac6aeb484efe"),
    "rcv1subset5": (0, 3000, 11, "47a2acb61c7ae402"),
}
SOUND = [name for name in TABLE_II if name not in RCV1]


@pytest.fixture(scope="module")
def already_read():
    return {}


@pytest.fixture
def read(built_in, mirror, offline, tmp_path, already_read):
    def read_once(name):
        if name not in already_read:
            already_read[name] = read_definition(obtain(offline(built_in[name]), tmp_path, str(mirror)))
        return already_read[name]

    return read_once


def test_they_are_all_built_in(built_in):
    assert set(TABLE_II) < set(built_in)


@pytest.mark.parametrize("name", TABLE_II)
def test_a_set_matches_table_ii(read, name, built_in):
    dataset = read(name)
    rows, features, labels, cardinality = TABLE_II[name]
    assert dataset.Y.shape == (rows, labels)
    assert int(dataset.X.shape[1] * built_in[name].get("top_features", 1)) == features
    assert dataset.Y.sum(axis=1).mean() == pytest.approx(cardinality, abs=0.002)


@pytest.mark.parametrize("name", RCV1)
def test_rcv1_is_found_corrupt_and_its_repair_sound(read, name):
    start, stop, k, checksum = RCV1[name]
    (fault,) = (finding for finding in audit(read(name)) if finding.severity == "fault")
    assert fault.check == "shifted_labels"
    assert f"rows {start + 1} to {stop} " in fault.detail
    assert f"lie {k} column" in fault.detail
    repaired = read(f"{name}-repaired")
    assert labels_sha256(repaired.Y).startswith(checksum)
    np.testing.assert_allclose(sp.linalg.norm(repaired.X, axis=1), 1, atol=1e-5)
    assert "fault" not in {finding.severity for finding in audit(repaired)}


@pytest.mark.parametrize("name", SOUND)
def test_the_other_sets_have_no_fault_until_one_is_planted(read, name):
    data = read(name)
    findings = {finding.check: finding for finding in audit(data)}
    assert "fault" not in {finding.severity for finding in findings.values()}
    assert name != "scene" or "sorted_rows" in findings
    assert name != "enron" or findings["duplicate_rows"].detail.startswith("245 rows")
    if data.Y.shape[1] >= 40:
        start, stop = len(data.Y) // 3, 2 * len(data.Y) // 3
        (found,), _ = find_shifts(*planted(data.X, data.Y == 1, start, stop, -3, "wrapped"))
        assert is_close(found, start, stop, -3, rows=10)
