import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from ncem_bench.data.dataset import Dataset, digest, open_dataset, save_dataset, stored_digest
from ncem_bench.data.definitions import local_files, source_identity
from ncem_bench.errors import InputError

DENSE = Dataset(np.array([[0, 1.5], [np.nan, 2]]), np.array([[1], [0]]), ["a", "é"], ["y"], [{"name": "a"}])


@pytest.mark.parametrize("layout", [np.array, sparse.csr_matrix])
def test_saved_data_set_comes_back(tmp_path, holds, layout):
    dataset = replace(DENSE, X=layout(DENSE.X))
    save_dataset(tmp_path / "a.npz", dataset)
    again = open_dataset(tmp_path / "a.npz")
    holds(again, DENSE.X, DENSE.Y)
    assert type(again.X) is type(dataset.X)
    assert (again.feature_names, again.label_names, again.columns) == (["a", "é"], ["y"], [{"name": "a"}])
    assert stored_digest(tmp_path / "a.npz") == digest(again) == digest(dataset)


def test_digest_follows_values_and_not_their_storage():
    same = replace(DENSE, X=np.asfortranarray([[-0.0, 1.5], [-np.nan, 2]]), Y=DENSE.Y.astype(float))
    assert digest(same) == digest(DENSE)
    others = [{"X": DENSE.X * 2}, {"X": DENSE.X.T}, {"Y": 1 - DENSE.Y}, {"X": sparse.csr_matrix(DENSE.X)}]
    assert len({digest(replace(DENSE, **change)) for change in [{}, *others]}) == 5


@pytest.mark.parametrize("arrays", [{"version": 99}, {"version": 1, "X": np.array([{}])}, {}])
def test_foreign_or_pickled_file_is_refused(tmp_path, arrays):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(InputError, match=r"a\.npz"):
        open_dataset(tmp_path / "a.npz")


def test_identity_follows_contents_and_reading_but_not_place(small, tmp_path):
    data, xml = shutil.copy(small / "plain.arff", tmp_path / "a.arff"), tmp_path / "a.xml"
    shutil.copy(small / "labels.xml", xml)
    implied = {"path": str(data), "top_features": 1, "binarize": True, "family": "f", "ignore": None}
    assert local_files(implied) == [str(data), str(xml)]
    before = source_identity(implied)
    assert before == source_identity(
        {"labels": str(small / "labels.xml"), "path": [str(small / "plain.arff")]}
    )
    changed = [
        source_identity(implied | more)
        for more in ({"ignore": ["width"]}, {"labels": {"last": 1}}, {"encoding": "latin-1"})
    ]
    for edited in (xml, data):
        edited.write_bytes(edited.read_bytes() + b"\n")
        changed.append(source_identity(implied))
    assert len({repr(identity) for identity in [before, *changed]}) == 6


def test_built_in_sets_have_no_local_files_and_differ(built_in):
    assert all(local_files(definition) == [] for definition in built_in.values())
    assert len({repr(source_identity(definition)) for definition in built_in.values()}) == len(built_in)


def test_faulty_definitions(small):
    with pytest.raises(InputError, match=r"does not exist.*Did you mean 'plain\.arff'"):
        source_identity({"path": str(small / "plian.arff")})
    with pytest.raises(InputError, match="exactly one"):
        source_identity({"path": "a.arff", "generator": "synthetic-dense"})


@pytest.mark.parametrize(
    ("module", "heavy"), [("definitions", "numpy"), ("dataset", "pandas"), ("load", "sklearn")]
)
def test_imports_stay_light(module, heavy):
    code = (
        f"import sys, ncem_bench.data.{module}; print({{'{heavy}', 'torch', 'requests'}} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
