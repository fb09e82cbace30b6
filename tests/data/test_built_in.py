"""The sets that are built in: the published ones against the paper, and the generated ones."""

import csv
import os
from pathlib import Path

import jsonschema
import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score

from ncem_bench.data.dataset import digest
from ncem_bench.data.definitions import without_embeddings
from ncem_bench.data.download.fetch import obtain
from ncem_bench.data.load import read_definition
from ncem_bench.data.options import OPTION_KEYS


def test_schema_accepts_the_built_in_sets_and_knows_every_option(built_in, schema):
    jsonschema.Draft202012Validator.check_schema(schema)
    validator = jsonschema.Draft202012Validator(schema)
    assert [name for name, definition in built_in.items() if not validator.is_valid(definition)] == []
    assert set(OPTION_KEYS) < set(schema["properties"])


@pytest.mark.parametrize(
    "wrong",
    [
        {"lables": "a.xml"},
        {"labels": {"lats": 2}},
        {"labels": {"last": 0}},
        {"top_features": 1.5},
        {"header": True},
        {"types": {"a": "text"}},
        {"sha256": "abc"},
    ],
)
def test_schema_rejects(schema, wrong):
    assert not jsonschema.Draft202012Validator(schema).is_valid({"path": "a.csv", **wrong})


def addresses(value):
    if isinstance(value, dict) and "url" in value:
        yield value["url"], value["sha256"]
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else []:
        yield from addresses(item)


def test_addresses_and_checksums_are_those_of_the_mirror(built_in, mirror):
    if not (lists := list(mirror.glob("sources*.csv"))):
        pytest.skip("the mirror has no sources.csv")
    listed = [row for path in lists for row in csv.DictReader(path.read_text().splitlines())]
    pairs = {(row["url"], row["sha256"]): row["dataset"] for row in listed}
    # The mirror also holds data sets that are not built in.
    assert {pair for pair, name in pairs.items() if name in built_in} <= set(addresses(built_in))
    # YSO's tables are made from a corpus. They and Corel's pictures are not among Mulan's files.
    of_mulan = {
        name: each for name, each in built_in.items() if each.get("family") != "yso" and "image" not in each
    }
    assert set(addresses(of_mulan)) <= set(pairs)


@pytest.mark.parametrize(
    ("name", "rows", "features", "labels", "cardinality"),
    [
        ("birds", [645], 260, 19, 1.014),
        ("cal500", [502], 68, 174, 26.044),
        ("flags", [194], 19, 7, 3.392),
        ("foodtruck", [407], 21, 12, 2.290),
        ("slashdot", [3782], 1079, 22, 1.181),
        ("langlog", [1460], 1004, 75, 1.180),
        ("ohsumed", [13929], 1002, 23, 1.663),
        ("stackex-chess", [1675], 585, 227, 2.411),
        ("bibtex-official", [4880, 0, 2515], 1836, 159, 2.402),
        ("delicious-official", [12920, 0, 3185], 500, 983, 19.020),
        ("tmc2007-official", [21519, 0, 7077], 500, 22, 2.158),
        ("birds-official", [322, 0, 323], 260, 19, 1.014),
    ],
)
def test_a_further_set_has_its_published_size(
    built_in, mirror, offline, tmp_path, name, rows, features, labels, cardinality
):
    data = read_definition(obtain(offline(built_in[name]), tmp_path, str(mirror)))
    assert ([len(data.Y)] if data.parts is None else np.bincount(data.parts).tolist()) == rows
    assert (len(data.columns), len(data.label_names)) == (features, labels)
    assert data.Y.sum(axis=1).mean() == pytest.approx(cardinality, abs=0.001)


def test_corel_has_its_pictures_and_the_usual_split(built_in, real, offline, tmp_path, monkeypatch):
    if not (real / "corel5k").is_dir():
        pytest.skip("there is no corel5k folder in inputs/real")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    definition = without_embeddings(offline(built_in["corel5k-images"]))
    data = read_definition(obtain(definition, tmp_path, str(real / "corel5k")))
    assert np.bincount(data.parts).tolist() == [4500, 0, 499]
    assert (data.X.shape[1], data.Y.shape[1]) == (0, 260)
    # The same labels were also written as CSV, by another program.
    table = [
        row
        for part in ("train", "test")
        for row in csv.reader((real / f"corel5k/{part}.csv").read_text().splitlines()[1:])
    ]
    assert [Path(path).name for path in data.pictures] == [Path(name).name for name, _ in table]
    names = np.array(data.label_names)
    assert [set(names[row == 1]) for row in data.Y] == [set(tags.split("|")) - {""} for _, tags in table]


def test_tox21_has_text_and_unknown_labels(built_in, mirror, offline, tmp_path):
    data = read_definition(obtain(offline(built_in["tox21"]), tmp_path, str(mirror)))
    assert (data.X.shape, data.Y.shape, list(data.texts)) == ((8014, 0), (8014, 12), ["smiles"])
    assert np.isnan(data.Y).mean() == pytest.approx(0.17, abs=0.005)


def test_yeastbp_has_candidates_that_hold_its_true_labels(built_in, mirror, offline, tmp_path):
    data = read_definition(obtain(offline(built_in["yeastbp"]), tmp_path, str(mirror)))
    assert (data.X.shape, data.X.nnz, data.Y.shape) == ((6139, 6139), 552_430, (6139, 217))
    assert (data.Y.sum(), data.observed.sum()) == (33_990, 36_375) and (data.observed >= data.Y).all()


@pytest.mark.skipif(not os.environ.get("NCEM_SLOW_TESTS"), reason="set NCEM_SLOW_TESTS=1 to unpack 2.3 GB")
def test_real_rda_gives_the_same_data_set(built_in, mirror, offline, tmp_path):
    (tmp_path / "rcv1sub1.rda").symlink_to(mirror / "rcv1sub1.rda")
    definition = offline(built_in["rcv1subset1"])
    from_rda = read_definition(obtain(definition, tmp_path / "rda", str(tmp_path)))
    assert digest(from_rda) == digest(read_definition(obtain(definition, tmp_path / "arff", str(mirror))))


def test_digits_light_the_right_segments(built_in, tmp_path):
    dataset = read_definition(obtain(built_in["digits-segments"], tmp_path, None))
    X, digit = load_digits(return_X_y=True)
    np.testing.assert_array_equal(dataset.X, X)
    seven_segment_codes = np.array([0x3F, 0x06, 0x5B, 0x4F, 0x66, 0x6D, 0x7D, 0x07, 0x7F, 0x6F])
    np.testing.assert_array_equal(dataset.Y @ 2 ** np.arange(7), seven_segment_codes[digit])


@pytest.mark.parametrize("name", ["synthetic-sparse", "synthetic-dense"])
def test_synthetic_set_is_repeatable_learnable_and_has_dependent_labels(name, built_in, tmp_path):
    first, second = (obtain(built_in[name], tmp_path / folder, None) for folder in "ab")
    assert Path(first["path"]).read_bytes() == Path(second["path"]).read_bytes()
    dataset = read_definition(first)
    X, Y = dataset.X.toarray() if name.endswith("sparse") else dataset.X, dataset.Y

    def held_out(inputs, y):
        return LogisticRegression(max_iter=500).fit(inputs[:350], y[:350]).predict_proba(inputs[350:])[:, 1]

    blind = np.column_stack([held_out(X, y) for y in Y.T])
    informed = np.column_stack([held_out(np.hstack([X, np.delete(Y, n, 1)]), y) for n, y in enumerate(Y.T)])
    assert 0.7 < roc_auc_score(Y[350:], blind) < 0.95
    assert log_loss(Y[350:].ravel(), informed.ravel()) < 0.95 * log_loss(Y[350:].ravel(), blind.ravel())


def test_subtopics_imply_their_topic(built_in, tmp_path):
    dataset = read_definition(obtain(built_in["synthetic-sparse"], tmp_path, None))
    column = dict(zip(dataset.label_names, dataset.Y.T, strict=True))
    children = [name for name in column if "." in name]
    assert len(children) == 9
    assert all((column[name] <= column[name.split(".")[0]]).all() for name in children)
