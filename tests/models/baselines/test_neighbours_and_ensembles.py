"""ML-kNN, RAkEL and the forest, against Mulan, brute force and scikit-learn."""

import os
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, hamming_loss
from sklearn.tree import DecisionTreeClassifier
from toy import make_problem

import ncem_bench as nb
from ncem_bench.metrics import average_precision
from ncem_bench.models.baselines.rakel import draw_labelsets


def test_ml_knn_gives_mulans_figures_on_emotions():
    folder = Path(os.environ.get("NCEM_MIRROR", "nowhere"))
    if not (files := list(folder.glob("emotions.arff*"))):
        pytest.skip("NCEM_MIRROR does not name a folder with the Mulan data sets")
    data = nb.load_dataset(files[0], folder / "emotions.xml")
    predicted = nb.MLkNN(5).fit(data.X[:391], data.Y[:391]).predict(data.X[391:])
    assert round(hamming_loss(data.Y[391:], predicted), 4) == 0.2120
    assert round(f1_score(data.Y[391:], predicted, average="samples"), 4) == 0.5959


def test_ml_knn_against_its_definition():
    (X, Y), k, s = make_problem(rows=70, features=3), 4, 0.5
    X[1] = X[0]
    scaled = X / np.ptp(X[:50], axis=0)

    def counts(row):
        others = sorted(set(range(50)) - {row}, key=lambda other: np.sum((scaled[other] - scaled[row]) ** 2))
        return Y[others[:k]].sum(0)

    seen, expected = np.array([counts(row) for row in range(50)]), np.empty((20, 5))
    for row, label in np.ndindex(20, 5):
        joint = []
        for group in (Y[:50, label] == 0, Y[:50, label] == 1):
            alike = (seen[group, label] == counts(50 + row)[label]).sum()
            joint.append((s + group.sum()) / (2 * s + 50) * (s + alike) / (s * (k + 1) + group.sum()))
        expected[row, label] = joint[1] / sum(joint)
    np.testing.assert_allclose(nb.MLkNN(k, s).fit(X[:50], Y[:50]).predict_proba(X[50:]), expected)


@pytest.mark.parametrize("labels", [3, 4, 5, 7, 40])
def test_rakel_covers_every_label_with_distinct_sets(labels):
    for seed in range(20):
        for count in (1, 2 * labels):
            sets = draw_labelsets(labels, 3, count, np.random.default_rng(seed))
            assert set(np.ravel(sets)) == set(range(labels)) and {len(set(each)) for each in sets} == {3}
            assert len(set(sets)) == len(sets)
    X, Y = make_problem(labels=labels)
    assert (nb.RAkEL(random_state=0).fit(X, Y).predict(X) == Y).mean() > (
        nb.BRLogistic().fit(X, Y).predict(X) == Y
    ).mean() - 0.03


def test_rakels_votes_are_those_of_label_powersets():
    X, Y = make_problem()
    model = nb.RAkEL(LogisticRegression(), n_models=6, score_by="votes", random_state=0).fit(X, Y)
    votes = np.full((6, *Y.shape), np.nan)
    for member, labels in zip(votes, model.labelsets_, strict=True):
        classes = LogisticRegression().fit(X, Y[:, labels] @ [4, 2, 1]).predict(X)
        member[:, labels] = classes[:, None] // [4, 2, 1] % 2
    np.testing.assert_allclose(model.predict_proba(X), np.nanmean(votes, axis=0))
    np.testing.assert_array_equal(model.predict(X), np.nanmean(votes, axis=0) >= 0.5)


def test_rakel_seeds_a_base_learner_of_the_users():
    X, Y = make_problem()
    first, second = (nb.RAkEL(DecisionTreeClassifier(max_features=2), random_state=0).fit(X, Y) for _ in "ab")
    np.testing.assert_array_equal(first.predict_proba(X + 1), second.predict_proba(X + 1))


@pytest.mark.parametrize("zeros", [0, 0.7])
@pytest.mark.parametrize(
    "kind, reference", [("extra", ExtraTreesClassifier), ("random", RandomForestClassifier)]
)
def test_the_forest_is_scikit_learns(kind, reference, zeros):
    X, Y = make_problem(rows=500, features=9, labels=8)
    X = np.where(abs(X) < np.quantile(abs(X), zeros), 0, X)
    theirs = reference(300, min_samples_leaf=2, random_state=0).fit(X[:300], Y[:300])
    expected = np.column_stack([each[:, 1] for each in theirs.predict_proba(X[300:])])
    ours = nb.Forest(min_samples_leaf=2, kind=kind, random_state=0).fit(X[:300], Y[:300])
    assert np.abs(ours.predict_proba(X[300:]) - expected).mean() < 0.025
    assert (
        average_precision(Y[300:], ours.predict_proba(X[300:])) > average_precision(Y[300:], expected) - 0.01
    )


def test_a_forests_size_does_not_follow_the_number_of_labels():
    X, Y = make_problem(rows=1000)[0], sp.random(1000, 400, 0.005, rng=0).toarray() > 0
    tracemalloc.start()
    model = nb.Forest(20, random_state=0).fit(X, Y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    # scikit-learn's would hold two doubles for each label at each node.
    assert peak < 0.1 * sum(len(tree[0]) for tree in model.trees_) * 400 * 16
    np.testing.assert_allclose(model.predict_proba(X), Y, atol=1 / 21)
