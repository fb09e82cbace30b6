import numpy as np
import pytest
import torch
from fitted import fit_fold
from quick import Net
from sklearn.base import clone
from torch import nn
from toy import make_problem

import ncem_bench as nb
from ncem_bench.experiment.config.loading import load_config
from ncem_bench.experiment.plan.methods import check_method, resolve_method
from ncem_bench.metrics import average_precision


def test_it_trains_as_a_plain_loop_does():
    X, Y = make_problem(rows=60)
    X = (X - X.mean(0)) / X.std(0)
    model = nb.TorchClassifier(
        nn.Linear, optimizer=torch.optim.SGD, learning_rate=0.3, batch_size=60, random_state=0
    )
    model.set_params(weight_decay=0.1, stop_epoch=8).fit(X, Y)
    torch.manual_seed(model.seed_)
    plain, inputs = nn.Linear(12, 5), torch.tensor(X).float()
    optimizer = torch.optim.SGD(plain.parameters(), lr=0.3, weight_decay=0.1)
    for _ in range(8):
        optimizer.zero_grad()
        (5 * nn.BCEWithLogitsLoss()(plain(inputs), torch.tensor(Y).float())).backward()
        optimizer.step()
    np.testing.assert_allclose(model.predict_proba(X), plain(inputs).sigmoid().detach(), atol=1e-5)


def test_a_search_reaches_the_module_and_its_candidates_do_not_disturb_each_other():
    X, Y = make_problem(rows=300)
    model = nb.TorchClassifier(Net, max_epochs=30, learning_rate=0.01)
    both, alone = (
        nb.ValidationSearch(model, {"module__width": widths}, validation_rows=1, random_state=0).fit(X, Y)
        for widths in ([1, 32], [32])
    )
    assert both.best_params_["module__width"] == 32 and 1 <= both.best_params_["stop_epoch"] <= 30
    assert both.best_estimator_.module_[0].out_features == 32
    np.testing.assert_array_equal(both.validation_scores_, alone.validation_scores_)
    np.testing.assert_array_equal(both.predict_proba(X), alone.predict_proba(X))


def inverted(logits, Y):
    return nn.functional.binary_cross_entropy_with_logits(logits, 1 - Y)


class Contrary(Net):
    def training_loss(self, X, Y):
        return inverted(self(X), Y)


def test_the_loss_and_the_schedule_can_be_replaced():
    X, Y = make_problem()
    model = nb.TorchClassifier(Net, stop_epoch=15, learning_rate=0.01, average_weights=True, random_state=0)

    def precision(truth, **params):
        return average_precision(truth, clone(model).set_params(**params).fit(X, Y).predict_proba(X))

    assert min(precision(Y, loss="torch.nn.BCEWithLogitsLoss"), precision(Y, schedule="cosine")) > 0.9
    assert min(precision(1 - Y, loss=inverted), precision(1 - Y, module=Contrary)) > 0.9
    assert precision(Y, schedule=lambda epoch, epochs: 0) < 0.8


def test_it_leaves_the_global_generator_alone_and_suits_batch_normalisation():
    state = torch.get_rng_state()
    normalised = lambda features, labels: nn.Sequential(nn.BatchNorm1d(features), nn.Linear(features, labels))  # noqa: E731
    nb.TorchClassifier(normalised, batch_size=32, stop_epoch=2, average_weights=True).fit(
        *make_problem(rows=65)
    )
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize(
    ("module", "words"),
    [
        (nn.Linear(12, 5), "must be a class"),
        (lambda features, _: nn.Linear(features, 1), "shape"),
        ("no.Net", "no.Net"),
    ],
)
def test_a_wrong_module_is_explained(module, words):
    with pytest.raises(ValueError, match=words):
        nb.TorchClassifier(module).fit(*make_problem())


def signed(logits, Y, sign=1):
    return nn.functional.binary_cross_entropy_with_logits(sign * logits, Y)


class Signed(nn.Module):
    def __init__(self, sign=1):
        super().__init__()
        self.sign = sign

    def forward(self, logits, Y):
        return signed(logits, Y, self.sign)


@pytest.mark.parametrize("loss", [signed, Signed])
def test_a_search_reaches_the_loss(loss):
    model = nb.TorchClassifier(nn.Linear, loss=loss, stop_epoch=4, learning_rate=0.05)
    assert model.get_params()["loss__sign"] == 1
    search = nb.ValidationSearch(model, {"loss__sign": [-1, 1]}, validation_rows=1, random_state=0)
    best, worst = search.fit(*make_problem()).candidates_
    assert (
        best["settings"]["loss__sign"] == 1 and best["average_precision"] > worst["average_precision"] + 0.2
    )
    assert search.best_estimator_.loss_params == {"sign": 1} and model.loss_params is None
    with pytest.raises(ValueError, match="Did you mean 'sign'"):
        model.set_params(loss__sing=1).fit(*make_problem())


def test_a_config_searches_and_sweeps_the_loss():
    params = {"module": "torch.nn.Linear", "loss": "ncem_bench.models.losses.AsymmetricLoss", "stop_epoch": 2}
    mine = {"estimator": "ncem_bench.TorchClassifier", "params": params, "search": {"loss__margin": [0, 0.1]}}
    sweeps = {"mine": {"loss__gamma_negative": [0, 6]}}
    config = load_config(
        {"name": "t", "methods": ["mine"], "method_definitions": {"mine": mine}, "sweeps": sweeps}
    )
    config["validation_rows"], means = 1, []
    for name in ("mine/loss__gamma_negative=0", "mine/loss__gamma_negative=6"):
        check_method(config, name)
        record = fit_fold(make_problem(), np.arange(240) % 3, resolve_method(config, name))
        assert {each["settings"]["loss__margin"] for each in record.candidates} == {0, 0.1}
        means.append(record.scores.mean())
    assert means[0] < means[1]


def labels_given(Y, declared=False, **params):
    """The values that a loss meets, and the supervision that it is told."""
    met = set()

    def loss(logits, Y, supervision="untold"):
        met.update([supervision, *map(str, Y.unique().tolist())])
        return signed(logits, Y.nan_to_num())

    loss.supports_missing_labels = declared
    model = nb.TorchClassifier(nn.Linear, loss=loss, stop_epoch=1, **params)
    search = nb.ValidationSearch(model, validation_rows=1, random_state=0).fit(make_problem()[0], Y)
    return met, search.n_dropped_rows_


def test_a_loss_gets_nan_only_if_it_or_its_user_asks():
    Y = make_problem()[1].astype(float)
    Y[:50, 0] = np.nan
    everything = {"complete", "0.0", "1.0", "nan"}
    assert labels_given(Y) == labels_given(Y, True, missing_labels=False) == (everything - {"nan"}, 50)
    assert labels_given(Y, True) == labels_given(Y, missing_labels=True) == (everything, 0)
    assert labels_given(Y, supervision="positives_only") == ({"positives_only", "0.0", "1.0"}, 0)
    assert labels_given(Y, True, supervision="positives_only") == ({"positives_only", "nan", "1.0"}, 0)
    with pytest.raises(ValueError, match="Y has NaN"):
        nb.TorchClassifier(nn.Linear, loss=signed, missing_labels=True, stop_epoch=1).fit(
            make_problem()[0], Y
        )


def test_the_default_loss_takes_an_unobserved_label_as_negative():
    X, Y = make_problem()
    model = nb.TorchClassifier(nn.Linear, max_epochs=3, random_state=0)
    expected = model.fit(X, Y).predict_proba(X)
    model.set_params(supervision="positives_only").fit(X, np.where(Y == 1, 1, np.nan))
    np.testing.assert_array_equal(model.predict_proba(X), expected)


def test_the_search_passes_on_its_own_missing_labels():
    X, Y = make_problem()
    loss = lambda logits, Y: signed(logits, Y.nan_to_num())  # noqa: E731
    model = nb.TorchClassifier(nn.Linear, loss=loss, stop_epoch=1)
    search = nb.ValidationSearch(model, validation_rows=1, missing_labels=True)
    assert search.fit(X, np.where(X[:, :5] > 1, np.nan, Y)).n_dropped_rows_ == 0
