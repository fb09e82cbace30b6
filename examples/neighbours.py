"""A method of your own: any class with `fit` and `predict_proba` will do."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.neighbors import NearestNeighbors


class NeighbourVote(BaseEstimator):
    """Score each label by its share among the nearest training rows."""

    def __init__(self, n_neighbours: int = 10) -> None:
        self.n_neighbours = n_neighbours

    def fit(self, X: np.ndarray, Y: np.ndarray) -> Self:
        self.index_ = NearestNeighbors(n_neighbors=self.n_neighbours).fit(X)
        self.labels_ = Y
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self.labels_[self.index_.kneighbors(X, return_distance=False)].mean(axis=1)
