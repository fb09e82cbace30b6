"""scikit-learn's own checks, and the reason for each exception."""

from contextlib import suppress
from unittest import SkipTest

import numpy as np
import pytest
from quick import QUICK, barely_trained
from sklearn.base import clone
from sklearn.utils.estimator_checks import estimator_checks_generator
from toy import make_problem

import ncem_bench as nb
from ncem_bench.model_selection.adapter import scores_of

ESTIMATORS = [*QUICK, nb.ValidationSearch(nb.BRLogistic()), nb.TunedThreshold(nb.BRLogistic())]
NOT_CUT_AT_ZERO = {"check_classifier_multioutput": "decision_function of a label matrix is not cut at zero"}
# test_estimators.py checks the same, to the precision of float32.
ROUNDED_BY_PLACE = {
    "check_methods_sample_order_invariance": "with AVX2, BLAS rounds a float32 row by its place in the matrix"
}
EXCEPTIONS = {
    nb.KernelRidge: NOT_CUT_AT_ZERO | ROUNDED_BY_PLACE,
    nb.PMLNI: NOT_CUT_AT_ZERO,
    nb.ValidationSearch: NOT_CUT_AT_ZERO,
    nb.TunedThreshold: NOT_CUT_AT_ZERO | {"check_classifiers_train": "its purpose is not to cut at a half"},
}
NEED_LEARNING = {"check_classifiers_train", "check_classifiers_classes", "check_classifiers_one_label"}


@pytest.fixture(params=ESTIMATORS, ids=lambda model: type(model).__name__)
def model(request):
    return clone(request.param).set_params(random_state=0)


@pytest.mark.filterwarnings("ignore")
def test_the_checks_pass(model):
    passed = 0
    for _, check in estimator_checks_generator(model):
        if (name := getattr(check, "func", check).__name__) in EXCEPTIONS.get(type(model), ()):
            continue
        with suppress(SkipTest):
            check(clone(model) if name in NEED_LEARNING else barely_trained(model))
            passed += 1
    assert passed > 50


def test_the_labels_may_be_called_y_or_be_one_vector(model):
    (X, Y), model = make_problem(), barely_trained(model)
    expected = scores_of(model.fit(X, Y), X)
    np.testing.assert_array_equal(scores_of(model.fit(X, y=Y), X), expected)
    names = np.array(["no", "yes"])
    expected = names[model.fit(X, Y[:, :1]).predict(X)[:, 0]]
    np.testing.assert_array_equal(model.fit(X, names[Y[:, 0]]).predict(X), expected)
