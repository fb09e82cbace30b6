"""The neural estimators on a GPU, against the same estimators on the CPU."""

import os
import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from quick import Net
from sklearn.base import clone
from torch.utils._python_dispatch import TorchDispatchMode
from toy import make_documents, make_problem

import ncem_bench as nb
from ncem_bench.metrics import average_precision

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")

NEURAL = {
    "NCEM": nb.NCEM((64,), 16, max_epochs=20, pretrain_epochs=5),
    "autoencoder": nb.NCEM((64,), 16, max_epochs=20, pretrain_epochs=5, pretraining="autoencoder"),
    "CRBM": nb.CRBM(16, max_epochs=10),
    "NNet": nb.NNet((64,), 16, max_epochs=20, pretrain_epochs=5),
    "DBM": nb.DBM((64, 32), 16, max_epochs=20, pretrain_epochs=5, batch_size=25, learning_rate=0.1),
    "ExactNCEM": nb.ExactNCEM(n_members=2, input_dropout=0.1, stop_epoch=15),
    "MLP": nb.MLP(n_members=2, input_dropout=0.1, stop_epoch=15),
    "CGMVAE": nb.CGMVAE(16, 128, stop_epoch=10, batch_size=64, dropout=0.1),
    "TorchClassifier": nb.TorchClassifier(Net, stop_epoch=15, learning_rate=0.01, average_weights=True),
}
# These predict by Gibbs sampling, and each kind of device has its own random numbers.
SAMPLERS = (nb.NCEM, nb.CRBM, nb.DBM)


@pytest.fixture(params=NEURAL)
def model(request):
    return clone(NEURAL[request.param]).set_params(random_state=0)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize("sparse", [False, True])
def test_it_learns_as_well_as_on_the_cpu(model, sparse, precision):
    X, Y = (make_documents if sparse else make_problem)(rows=2000)
    X = sp.csr_matrix(X) if sparse else X
    on_cpu, on_gpu = (
        average_precision(Y[1000:], each.fit(X[:1000], Y[:1000]).predict_proba(X[1000:]))
        for each in (clone(model), model.set_params(device="cuda", precision=precision))
    )
    assert on_gpu > 0.88 and on_gpu == pytest.approx(on_cpu, abs=0.01)


def test_a_seed_repeats_a_search(model):
    X, Y = make_problem()
    search = nb.ValidationSearch(model.set_params(device="auto"), validation_rows=1, random_state=0)
    np.testing.assert_array_equal(*(search.fit(X, Y).predict_proba(X) for _ in range(2)))


@pytest.mark.parametrize("name", ["NCEM", "CRBM", "DBM", "ExactNCEM", "MLP"])
def test_the_same_weights_use_known_labels_as_on_the_cpu(name):
    X, Y = make_problem()
    known = np.where(np.arange(Y.shape[1]) < 2, Y, np.nan)
    model = clone(NEURAL[name]).set_params(device="cuda", random_state=0).fit(X, Y)
    on_gpu, on_cpu = (model.set_params(device=each).predict_proba(X, known) for each in ("cuda", "cpu"))
    np.testing.assert_allclose(on_gpu, on_cpu, atol=0.05 if isinstance(model, SAMPLERS) else 1e-4)


class NoFloat64OnTheDevice(TorchDispatchMode):
    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        result = operation(*args, **kwargs or {})
        assert not (getattr(result, "is_cuda", False) and result.dtype == torch.float64), operation
        return result


def test_nothing_on_the_device_is_float64_which_apples_gpus_lack(model):
    X, Y = make_problem(rows=60)
    with NoFloat64OnTheDevice():
        model.set_params(device="cuda").fit(X, Y).predict_proba(X)
        if hasattr(model, "sample_labels"):
            model.sample_labels(X[:3]), model.most_probable_sets(X[:3])
        if hasattr(model, "log_likelihood"):
            model.log_likelihood(X, Y), model.predict(X[:3], objective="example_f1")


def test_a_saved_model_predicts_where_there_is_no_gpu(tmp_path):
    X, Y = make_problem()
    np.save(tmp_path / "X.npy", X)
    models = {name: clone(each).set_params(device="cuda", random_state=0) for name, each in NEURAL.items()}
    for name, model in models.items():
        nb.save_model(model.fit(X, Y), tmp_path / f"{name}.model")
    script = """
import pathlib, numpy as np, ncem_bench as nb
for path in pathlib.Path().glob("*.model"):
    model = nb.load_model(path, trust=True)
    assert model.device == "cpu"
    np.save(path.stem, model.predict_proba(np.load("X.npy")))
"""
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": "", "PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=hidden, check=True)
    for name, model in models.items():
        tolerance = 0.05 if isinstance(model, SAMPLERS) else 1e-4
        np.testing.assert_allclose(np.load(tmp_path / f"{name}.npy"), model.predict_proba(X), atol=tolerance)
