"""Given validation rows, groups, `tune_for`, and estimators that take validation rows."""

from typing import ClassVar

import numpy as np
import pytest
from fitted import fit_fold
from sklearn.base import BaseEstimator
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score
from toy import make_problem

import ncem_bench as nb
from ncem_bench.data.dataset import Dataset
from ncem_bench.experiment.config.loading import load_config
from ncem_bench.experiment.fitting.view import View
from ncem_bench.experiment.plan.folds import Splits
from ncem_bench.experiment.plan.measures import Measures
from ncem_bench.experiment.plan.methods import resolve_method
from ncem_bench.experiment.scoring.rows import thresholds_of

DEFINITIONS = {
    "net": {
        "estimator": "ncem_bench.TorchClassifier",
        "params": {"module": "quick.Net", "max_epochs": 12},
        "search": {"module__width": [4, 16]},
    },
    "near": {"estimator": "sklearn.neighbors.KNeighborsClassifier", "params": {"n_neighbors": 1}},
}


def method_for(method, **config):
    config = load_config({"name": "a", "validation_rows": 60, "method_definitions": DEFINITIONS, **config})
    return resolve_method(config, method)


def fit(data, method):
    splits = Splits.of(data, {"folds": 3, "split": "random", "seed": 0}, np.arange(len(data.Y)))
    return splits.rows(0), fit_fold(data, splits.folds, method)


class OwnLoop(BaseEstimator):
    calls: ClassVar[list] = []

    def __init__(self, alpha=1.0):
        self.alpha = alpha

    def fit(self, X, y, X_val, y_val):
        self.calls.append((self.alpha, X, y, X_val, y_val))
        self.model_ = Ridge(self.alpha).fit(X, y)

    def decision_function(self, X):
        return self.model_.predict(X)


def test_an_own_loop_is_fitted_once_for_each_inner_split_and_averaged():
    X, Y = make_problem(rows=100)
    OwnLoop.calls.clear()
    search = nb.ValidationSearch(OwnLoop(), {"alpha": [1e6, 1.0]}, validation_rows=50, random_state=0).fit(
        X, Y
    )
    assert len(OwnLoop.calls) == 2 * 3 and search.best_params_ == {"alpha": 1.0}
    chosen = [call[1:] for call in OwnLoop.calls if call[0] == 1.0]
    for kept, _, held, held_Y in chosen:
        assert len(np.unique(np.vstack([kept, held]), axis=0)) == 100 and held_Y.shape == (20, 5)
    expected = np.mean([Ridge().fit(kept, labels).predict(X) for kept, labels, *_ in chosen], axis=0)
    np.testing.assert_allclose(search.decision_function(X), expected)
    np.testing.assert_allclose(search.fit_with(X, Y, {"alpha": 1.0}).decision_function(X), expected)


def test_scikit_learns_boosting_is_still_refitted():
    search = nb.ValidationSearch(HistGradientBoostingClassifier(max_iter=2), validation_rows=1)
    assert len(search.fit(*make_problem(labels=2)).best_estimator_.models_) == 2


def test_nothing_is_trained_on_a_validation_file():
    X, Y = make_problem()
    held = np.arange(240) >= 180
    search = nb.ValidationSearch(Ridge(), {"alpha": [1, 10]}).fit(X, Y, validation=held)
    assert search.validation_rows_.tolist() == list(range(180, 240))
    plain = Ridge(**search.best_params_).fit(X[:180], Y[:180])
    np.testing.assert_allclose(search.decision_function(X), plain.predict(X))


class Shifted(BaseEstimator):
    """`blur` spoils the order of a row's labels, and `bias` only their calibration."""

    def __init__(self, faults=(0, 0)):
        self.faults = faults

    def fit(self, X, Y):
        return self

    def predict_proba(self, X):
        blur, bias = self.faults
        return 1 / (1 + np.exp(-X[:, :4] - blur * X[:, 4:] - bias))


@pytest.mark.parametrize(
    ("tune_for", "chosen"),
    [("average_precision", (0, 4)), ("ranking_loss", (0, 4)), ("micro_f1", (0, 4)), ("brier", (1, 0))],
)
def test_the_search_chooses_by_tune_for(tune_for, chosen):
    rng = np.random.default_rng(0)
    X = rng.normal(0, 2, (900, 8))
    Y = X[:, :4] + rng.logistic(size=(900, 4)) > 0
    search = nb.ValidationSearch(Shifted(), {"faults": [(1, 0), (0, 4)]}, tune_for=tune_for, random_state=0)
    assert search.fit(X, Y).best_params_ == {"faults": chosen} and search.candidates_[0][tune_for] > 0


def test_probabilities_cannot_be_asked_of_a_method_without_them():
    with pytest.raises(ValueError, match="no probabilities"):
        nb.ValidationSearch(Ridge(), tune_for="log_loss").fit(*make_problem())


@pytest.mark.parametrize(
    "design",
    [
        {},
        {"groups": np.arange(240) // 6},
        {"folds": np.arange(240) % 4},
        {"parts": np.repeat([0, 2], [170, 70])},
        {"parts": np.repeat([0, 1, 2], [130, 50, 60])},
    ],
    ids=["random", "groups", "own folds", "given", "given with validation"],
)
@pytest.mark.parametrize("method", ["br-logistic", "net"])
def test_the_test_rows_labels_change_no_prediction_threshold_or_choice(method, design):
    X, Y = make_problem()
    method, measures = method_for(method, tune_for="psp_at_2"), Measures("each", ())
    rows, record = fit(Dataset(X, Y, [], [], **design), method)
    scrambled = Y.copy()
    scrambled[rows.test] = 1 - np.random.default_rng(0).permutation(Y[rows.test])
    _, other = fit(Dataset(X, scrambled, [], [], **design), method)
    for name in ("rows", "scores", "validation_rows", "validation_scores", "chosen", "candidates"):
        np.testing.assert_equal(getattr(other, name), getattr(record, name))
    views = [View.of(Dataset(X, labels, [], [], **design), rows, {}, 0) for labels in (Y, scrambled)]
    np.testing.assert_equal(
        thresholds_of(other, views[1], measures), thresholds_of(record, views[0], measures)
    )
    held = np.concatenate([held for _, held in rows.inner_splits(rows.search_seed(0), 60)])
    assert sorted(held) == record.validation_rows.tolist() and set(held).isdisjoint(rows.test)


def test_labels_that_only_the_group_identifies_are_at_chance_on_grouped_folds():
    rng = np.random.default_rng(0)
    groups = np.arange(1500) // 5
    X, Y = (
        rng.normal(size=(300, 20))[groups] + rng.normal(0, 0.1, (1500, 20)),
        rng.integers(2, size=(300, 4))[groups],
    )
    for design, least, most in (({}, 0.97, 1), ({"groups": groups}, 0.43, 0.57)):
        _, record = fit(Dataset(X, Y, [], [], **design), method_for("near", validation_rows=500))
        assert least <= roc_auc_score(Y[record.rows], record.scores) <= most
        assert least <= roc_auc_score(Y[record.validation_rows], record.validation_scores) <= most
