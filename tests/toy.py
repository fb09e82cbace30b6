"""Small seeded problems, and brute force over their label sets."""

import itertools

import numpy as np


def make_problem(rows=240, features=12, labels=5, seed=0):
    """Labels that follow the features and share a hidden cause."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, features))
    logits = X @ rng.normal(size=(features, labels)) + 2 * rng.normal(size=(rows, 1)) - 1
    return X, (logits + rng.logistic(size=logits.shape) > 0).astype(int)


def make_documents(rows=240, features=60, labels=5, seed=0):
    """Mostly zero binary features, with a few words that mark each label."""
    rng = np.random.default_rng(seed)
    Y = (rng.random((rows, labels)) < 0.3).astype(int)
    marks = np.arange(features) % (2 * labels) == np.arange(labels)[:, None]
    return (rng.random((rows, features)) < 0.03 + 0.45 * (Y @ marks)).astype(float), Y


def all_states(size):
    return np.array(list(itertools.product([0, 1], repeat=size)), dtype=float)


def agrees_with(sets, known):
    """Mark the label sets that match the entries of `known` that are not NaN."""
    return ((sets == known) | np.isnan(known)).all(1)


def frequencies(samples, sets):
    return (samples[:, None] == sets).all(2).mean(0)
