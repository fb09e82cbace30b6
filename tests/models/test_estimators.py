"""One suite over every estimator."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from quick import QUICK, barely_trained
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from toy import make_documents, make_problem

import ncem_bench as nb
from ncem_bench.metrics import average_precision
from ncem_bench.model_selection.adapter import scores_of


@pytest.fixture(params=QUICK, ids=lambda model: type(model).__name__)
def learner(request):
    return clone(request.param).set_params(random_state=0)


@pytest.fixture
def model(learner):
    return barely_trained(learner)


@pytest.mark.parametrize("make", [make_problem, make_documents])
def test_defaults_give_a_good_model_on_unscaled_data(model, make):
    X, Y = make(rows=500)
    X = 50 * X + (1000 if make is make_problem else 0)
    scores = scores_of(type(model)(random_state=0).fit(X[:350], Y[:350]), X[350:])
    by_frequency = average_precision(Y[350:], np.tile(Y[:350].mean(0), (150, 1)))
    # Ten neighbours say little about a linear rule in twelve dimensions.
    floor = 0.85 if isinstance(model, nb.MLkNN) else 0.88
    assert average_precision(Y[350:], scores) > max(floor, by_frequency + 0.15)


def test_outputs_have_the_promised_form(model):
    X, Y = make_problem()
    before = model.get_params()
    assert set(vars(model)) == set(model.get_params(deep=False))
    assert model.fit(X, Y) is model and model.get_params() == before
    assert all(name.endswith("_") for name in set(vars(model)) - set(before))
    assert scores_of(model, X).shape == model.predict(X).shape == Y.shape
    assert set(np.unique(model.predict(X))) <= {0, 1}
    if hasattr(model, "predict_proba"):
        assert 0 <= model.predict_proba(X).min() <= model.predict_proba(X).max() <= 1


@pytest.mark.parametrize("make", [make_problem, make_documents])
def test_the_container_does_not_matter_and_is_not_changed(model, make):
    X, Y = make()
    expected = scores_of(model.fit(X, Y), X)
    for wrap in (sp.csr_matrix, sp.coo_array, np.asfortranarray, pd.DataFrame):
        given = wrap(X.copy())
        np.testing.assert_array_equal(scores_of(model.fit(given, wrap(Y)), given), expected)
        np.testing.assert_array_equal(given.toarray() if sp.issparse(given) else given, X)


def test_answers_repeat_and_do_not_depend_on_the_other_rows(model):
    X, Y = make_problem()
    scores = scores_of(model.set_params(random_state=None).fit(X, Y), X)
    np.testing.assert_array_equal(scores_of(model, X), scores)
    np.testing.assert_array_equal(scores_of(pickle.loads(pickle.dumps(model)), X), scores)
    np.testing.assert_allclose(scores_of(model, X[::-7]), scores[::-7], atol=1e-5)


def test_a_saved_model_gives_the_same_answers(model, tmp_path):
    for X, Y in (make_problem(), make_documents()):
        X = pd.DataFrame(X).add_prefix("x")
        nb.save_model(model.fit(X, Y), tmp_path / "model")
        loaded = nb.load_model(tmp_path / "model")
        assert type(loaded) is type(model) and loaded.get_params() == model.get_params()
        np.testing.assert_array_equal(scores_of(loaded, X), scores_of(model, X))


def test_works_in_a_pipeline_and_a_grid_search(learner):
    X, Y = make_problem(labels=2)
    pipeline = make_pipeline(StandardScaler(), learner)
    scorer = make_scorer(average_precision, response_method=["predict_proba", "decision_function"])
    grid = {f"{pipeline.steps[1][0]}__random_state": [0, 1]}
    assert GridSearchCV(pipeline, grid, scoring=scorer, cv=2, error_score="raise").fit(X, Y).best_score_ > 0.7


def test_constant_labels_and_features_and_empty_rows_break_nothing(learner):
    X, Y = make_documents()
    X[:, 0], X[:, 1], X[:5], Y[:, 0], Y[:, 1], Y[:, 2] = 0, 7, 0, 0, 1, np.arange(len(Y)) == 9
    scores = scores_of(learner.fit(X, Y), X)
    assert np.isfinite(scores).all()
    assert scores[:, 0].max() < 0.2 and scores[:, 1].min() > 0.8


@pytest.mark.parametrize(("rows", "features", "labels"), [(1, 3, 2), (2, 1, 1), (40, 1, 3), (40, 4, 1)])
def test_tiny_shapes(model, rows, features, labels):
    X, Y = make_problem(rows, features, labels)
    for features in (X, 0 * X):
        scores = scores_of(model.fit(features, Y), X)
        assert scores.shape == Y.shape and np.isfinite(scores).all()


def test_bad_input_raises_value_error(model):
    X, Y = make_problem()
    with pytest.raises(NotFittedError):
        model.predict(X)
    bad = [
        (X[1:], Y),
        (X, 2 * Y - 1),
        (X, Y.sum(1)),
        (X * np.nan, Y),
        (X * 1e300, Y),
        (X[:0], Y[:0]),
        (X, Y * np.nan),
    ]
    for features, labels in bad:
        with pytest.raises(ValueError):
            model.fit(features, labels)
    with pytest.raises(ValueError, match="features"):
        model.fit(X, Y).predict(X[:, 1:])


def test_every_numeric_setting_is_checked(model):
    numeric = [name for name, value in model.get_params().items() if type(value) in (int, float)]
    for name in set(numeric) - {"random_state"}:
        with pytest.raises(ValueError, match=name.split("__")[-1]):
            clone(model).set_params(**{name: -1}).fit(*make_problem())


def test_missing_labels_are_used_or_refused_but_never_read_as_zero(learner):
    X, Y = make_problem(rows=400)
    holed = np.where(np.random.default_rng(0).random(Y.shape) < 0.5, np.nan, Y)
    if learner.supports_missing_labels:
        assert scores_of(learner.fit(X, holed), X).mean() == pytest.approx(Y.mean(), abs=0.06)
    else:
        with pytest.raises(ValueError, match="missing"):
            learner.fit(X, holed)


def test_a_device_that_is_not_there_is_a_clear_error():
    with pytest.raises(ValueError, match="device"):
        nb.CRBM(device="cuda:99").fit(*make_problem())
