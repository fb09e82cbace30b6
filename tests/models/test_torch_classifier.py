import numpy as np
import pytest
import torch
from quick import Net
from sklearn.base import clone
from torch import nn
from toy import make_problem

import ncem_bench as nb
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
