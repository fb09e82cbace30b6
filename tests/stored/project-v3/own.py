import numpy as np
from sklearn.base import BaseEstimator


class LeastSquares(BaseEstimator):
    def fit(self, X, Y):
        self.weights_ = np.linalg.lstsq(X, Y)[0]

    def decision_function(self, X):
        return X @ self.weights_
