"""Other people's estimators."""

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from toy import make_documents

from ncem_bench import ValidationSearch
from ncem_bench.experiment.config.estimators import build_estimator, describe_value
from ncem_bench.experiment.config.loading import load_config
from ncem_bench.metrics import average_precision
from ncem_bench.model_selection.adapter import Adapter, scores_of

LOGISTIC = {"estimator": "sklearn.linear_model.LogisticRegression"}
BOOMER = load_config({})["method_definitions"]["boomer"]
KINDS = {
    "list of arrays": ("sklearn.ensemble.RandomForestClassifier", {"n_estimators": 20}, True),
    "matrix": ("sklearn.multiclass.OneVsRestClassifier", {"estimator": LOGISTIC, "estimator__C": 3.0}, True),
    "sparse matrix": (
        "skmultilearn.ensemble.RakelD",
        {"base_classifier": LOGISTIC, "labelset_size": 2},
        True,
    ),
    "decision function": ("sklearn.linear_model.RidgeClassifier", {}, False),
    "binary only": (LOGISTIC["estimator"], {}, True),
    "binary only, margins": ("sklearn.svm.LinearSVC", {}, False),
    "dense only": ("sklearn.discriminant_analysis.LinearDiscriminantAnalysis", {}, True),
    "regressor": ("sklearn.linear_model.Ridge", {}, False),
    "pipeline": (
        "sklearn.pipeline.Pipeline",
        {"steps": [["scale", {"estimator": "sklearn.preprocessing.StandardScaler"}], ["fit", LOGISTIC]]},
        True,
    ),
    "boomer": (BOOMER["estimator"], BOOMER["params"] | {"boomer__max_rules": 50}, True),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("labels", [6, 3], ids=["four vary", "one varies"])
def test_every_kind_of_estimator_gives_repeatable_scores_in_label_order(kind, labels):
    path, params, probabilistic = KINDS[kind]
    if kind == "boomer":
        pytest.importorskip("mlrl.boosting", reason="an optional extra")
    X, Y = make_documents(rows=300, labels=6)
    X, Y = sp.csr_matrix(X), Y[:, :labels]
    Y[:, 0], Y[:, 2] = 0, 1
    if kind == "sparse matrix" and labels == 3:
        params = params | {"labelset_size": 1}
    search = ValidationSearch(build_estimator(path, params), validation_rows=1, random_state=0)
    scores = search.fit(X[:200], Y[:200]).decision_function(X[200:])
    assert hasattr(search, "predict_proba") == probabilistic
    assert average_precision(Y[200:], scores) > 0.95
    assert average_precision(Y[200:, [1]].T, scores[:, [1]].T) > 0.8
    assert scores[:, 0].max() <= scores.min() and scores[:, 2].min() >= scores.max()
    np.testing.assert_array_equal(search.fit(X[:200], Y[:200]).decision_function(X[200:]), scores)


def test_the_scores_are_the_estimators_own():
    X, Y = make_documents()
    forest = RandomForestClassifier(5, random_state=0)
    expected = np.array(forest.fit(X, Y).predict_proba(X))[:, :, 1].T
    np.testing.assert_array_equal(scores_of(Adapter(forest).fit(X, Y), X), expected)


def test_one_copy_for_each_label_leaves_out_only_that_labels_missing_rows():
    X, Y = make_documents()
    holed = Y.astype(float)
    holed[:90, 1] = np.nan
    scores = ValidationSearch(LogisticRegression(), per_label=True).fit(X, holed).predict_proba(X)
    for label, rows in ((0, slice(None)), (1, slice(90, None))):
        np.testing.assert_allclose(
            scores[:, label], LogisticRegression().fit(X[rows], Y[rows, label]).predict_proba(X)[:, 1]
        )


class Unruly(BaseEstimator):
    def __init__(self, output="fine"):
        self.output = output

    def fit(self, X, Y):
        if self.output == "error":
            raise ValueError("alpha is wrong")
        self.rates_ = np.random.random(Y.shape[1])  # noqa: NPY002
        X[:], Y[:] = 0, 0

    def predict_proba(self, X):
        X[:] = 0
        scores = np.tile(self.rates_, (len(X), 1))
        return {"fine": scores, "transposed": scores.T, "too large": scores + 1, "nan": scores * np.nan}[
            self.output
        ]


def test_an_unruly_estimator_gets_copies_and_seeded_global_generators():
    X, Y = make_documents()
    first, second = (ValidationSearch(Unruly(), random_state=0).fit(X, Y).predict_proba(X) for _ in range(2))
    np.testing.assert_array_equal(first, second)
    np.testing.assert_array_equal(np.hstack([X, Y]), np.hstack(make_documents()))


@pytest.mark.parametrize(
    ("output", "words"),
    [("transposed", "shape"), ("too large", "decision_function"), ("nan", "finite"), ("error", "alpha")],
)
def test_wrong_output_is_an_error(output, words):
    with pytest.raises(ValueError, match=words):
        ValidationSearch(Unruly(output)).fit(*make_documents())


def test_a_description_builds_the_same_estimator():
    built = build_estimator(*KINDS["pipeline"][:2])
    described = describe_value(built)
    assert describe_value(build_estimator(described["estimator"], described["params"])) == described


class Buggy(BaseEstimator):
    """It would run on one label, so a fallback would hide its bug."""

    def __init__(self, bug="broadcast"):
        self.bug = bug

    def fit(self, X, Y):
        if self.bug == "broadcast":
            self.weights_ = X[:, 0] * Y
        elif self.bug == "own words" and Y.ndim > 1:
            raise ValueError("y should be a 1d array")
        elif self.bug == "other target":
            LogisticRegression().fit(X, Y[..., :2] if Y.ndim > 1 else Y)
        elif self.bug == "index":
            self.first_ = float(Y[0])

    def decision_function(self, X):
        return X[:, 0]


@pytest.mark.parametrize("bug", ["broadcast", "own words", "other target", "index"])
def test_a_bug_in_fit_is_shown_and_never_worked_around(bug):
    X, Y = make_documents()
    with pytest.raises((ValueError, TypeError), match="per_label: true"):
        ValidationSearch(Buggy(bug)).fit(X, Y)
    assert ValidationSearch(Buggy(bug), per_label=True).fit(X, Y).best_estimator_.per_label_


@pytest.mark.parametrize(
    "path",
    [
        "sklearn.svm.SVC",
        "sklearn.naive_bayes.MultinomialNB",
        "sklearn.ensemble.HistGradientBoostingClassifier",
        "sklearn.ensemble.AdaBoostClassifier",
        "sklearn.ensemble.BaggingClassifier",
        "sklearn.calibration.CalibratedClassifierCV",
        "sklearn.discriminant_analysis.LinearDiscriminantAnalysis",
        "sklearn.linear_model.SGDClassifier",
    ],
)
def test_scikit_learns_binary_classifiers_get_a_copy_for_each_label(path):
    assert Adapter(build_estimator(path, {})).fit(*make_documents(rows=60, labels=2)).per_label_
