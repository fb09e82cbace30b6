"""Each method as one would first write it. They take the settings of the estimator that they stand beside."""

import math
import warnings
from itertools import pairwise
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
import torch
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import euclidean_distances
from sklearn.multioutput import ClassifierChain
from sklearn.svm import SVC
from torch.nn.functional import softplus

from ncem_bench.models._solvers.links import inverse_penalty
from ncem_bench.models.base import as_csr, prior_logits


def _dense(X: Any) -> torch.Tensor:
    return torch.from_numpy(as_csr(X).toarray())


class PlainEnergy:
    """Dense float32, autograd on the free energy, torch.bernoulli and torch.optim.SGD."""

    def __init__(self, ours: Any) -> None:
        self.ours = ours

    def fit(self, X: Any, Y: np.ndarray) -> Self:
        ours, V, labels = self.ours, _dense(X), torch.tensor(Y, dtype=torch.float32)
        torch.manual_seed(ours.random_state)
        sizes, below = [V.shape[1], *ours.hidden_layer_sizes], V
        self.weights: dict[str, torch.Tensor] = {}
        for depth, (_, size) in enumerate(pairwise(sizes)):
            matrix, bias = _train_rbm(below, size, ours.pretrain_epochs)
            self.weights |= {f"A{depth}": matrix, f"a{depth}": bias}
            below = torch.sigmoid(below @ matrix + bias)
        n_hidden, n_labels = ours.n_components, Y.shape[1]
        shapes = {"W": (sizes[-1], n_hidden), "L": (sizes[-1], n_labels), "U": (n_labels, n_hidden)}
        self.weights |= {name: 0.01 * torch.randn(shape) for name, shape in shapes.items()}
        self.weights |= {"c": torch.zeros(n_hidden), "d": torch.from_numpy(prior_logits(Y))}
        live = {name: weight.clone().requires_grad_() for name, weight in self.weights.items()}
        groups = [
            {"params": [weight for weight in live.values() if weight.ndim == ndim], "weight_decay": decay}
            for ndim, decay in ((2, ours.weight_decay), (1, 0.0))
        ]
        optimiser, averaged = torch.optim.SGD(groups, lr=ours.learning_rate, momentum=0.5), 0
        for epoch in range(1, ours.max_epochs + 1):
            for group in optimiser.param_groups:
                group["momentum"] = 0.5 if epoch <= 5 else 0.9
            batches = torch.randperm(len(V)).tensor_split(math.ceil(len(V) / ours.batch_size))
            for to_come, rows in enumerate(batches, start=1 - len(batches)):
                fields, sample = self._fields(live, V[rows]), labels[rows]
                with torch.no_grad():
                    for _ in range(math.ceil(5 * epoch / ours.max_epochs)):
                        sample = torch.bernoulli(_gibbs_step(*fields, live["U"], sample))
                optimiser.zero_grad()
                (
                    _free_energy(*fields, live["U"], labels[rows]) - _free_energy(*fields, live["U"], sample)
                ).mean().backward()
                optimiser.step()
                if to_come % math.ceil(len(batches) / 10) == 0:
                    averaged += 1
                    for name, weight in live.items():
                        self.weights[name].lerp_(weight.detach(), 4 / (averaged + 3))
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        fields, steps = self._fields(self.weights, _dense(X)), self.ours.n_gibbs_steps
        total = torch.zeros_like(fields[1])
        for _ in range(self.ours.n_chains):
            sample = torch.zeros_like(total)
            for step in range(steps):
                probabilities = _gibbs_step(*fields, self.weights["U"], sample)
                sample = torch.bernoulli(probabilities)
                if step >= steps // 6:
                    total += probabilities
        return total.numpy() / (self.ours.n_chains * (steps - steps // 6))

    def _fields(self, weights: dict[str, torch.Tensor], v: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        for depth in range(len(self.ours.hidden_layer_sizes)):
            v = torch.sigmoid(v @ weights[f"A{depth}"] + weights[f"a{depth}"])
        return v @ weights["W"] + weights["c"], v @ weights["L"] + weights["d"]


def _free_energy(
    hidden_field: torch.Tensor, label_field: torch.Tensor, U: torch.Tensor, y: torch.Tensor
) -> torch.Tensor:
    return -softplus(hidden_field + y @ U).sum(1) - (label_field * y).sum(1)


def _gibbs_step(
    hidden_field: torch.Tensor, label_field: torch.Tensor, U: torch.Tensor, y: torch.Tensor
) -> torch.Tensor:
    return torch.sigmoid(label_field + torch.bernoulli(torch.sigmoid(hidden_field + y @ U)) @ U.T)


def _train_rbm(V: torch.Tensor, size: int, epochs: int) -> tuple[torch.Tensor, torch.Tensor]:
    matrix, bias, visible_bias = (
        0.01 * torch.randn(V.shape[1], size),
        torch.zeros(size),
        torch.logit(V.mean(0), 1e-3),
    )
    groups = [{"params": [matrix], "weight_decay": 2e-4}, {"params": [bias, visible_bias]}]
    optimiser = torch.optim.SGD(groups, lr=0.1, momentum=0.5)
    for epoch in range(1, epochs + 1):
        for group in optimiser.param_groups:
            group["momentum"] = 0.5 if epoch <= 5 else 0.9
        for rows in torch.randperm(len(V)).tensor_split(math.ceil(len(V) / 100)):
            data = V[rows]
            hidden = torch.sigmoid(data @ matrix + bias)
            model = torch.bernoulli(torch.sigmoid(torch.bernoulli(hidden) @ matrix.T + visible_bias))
            model_hidden = torch.sigmoid(model @ matrix + bias)
            matrix.grad = (model.T @ model_hidden - data.T @ hidden) / len(rows)
            bias.grad, visible_bias.grad = (model_hidden - hidden).mean(0), (model - data).mean(0)
            optimiser.step()
    inputs = V @ matrix
    if (spread := inputs.var(0).mean().sqrt()) < 0.3:  # as in `rbm._amplify_if_faint_`
        return matrix / spread, bias - inputs.mean(0) * (1 / spread - 1)
    return matrix, bias


class _LiblinearOrConstant(LogisticRegression):
    """A bootstrap sample can leave a rare label with one class, which scikit-learn refuses."""

    def fit(self, X: Any, y: np.ndarray) -> Self:
        if np.ptp(y):
            return super().fit(X, y)
        self.classes_, self.coef_, self.intercept_ = (
            np.array([0, 1]),
            np.zeros((1, X.shape[1])),
            20.0 * y[:1] - 10,
        )
        return self


class PlainECC:
    """scikit-learn's ClassifierChain over liblinear, each chain on its bootstrap sample, with sparse input."""

    def __init__(self, ours: Any) -> None:
        self.ours = ours

    def fit(self, X: Any, Y: np.ndarray) -> Self:
        rng, C = (
            np.random.default_rng(self.ours.random_state),
            inverse_penalty(as_csr(X), self.ours.C, self.ours.relative_C),
        )
        X, self.chains = sp.csr_matrix(X), []
        for _ in range(self.ours.n_chains):
            sample = rng.integers(len(Y), size=len(Y))
            chain = ClassifierChain(
                _LiblinearOrConstant(C=C, solver="liblinear"), order=rng.permutation(Y.shape[1])
            )
            self.chains.append(chain.fit(X[sample], Y[sample]))
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        return np.mean([chain.predict_proba(sp.csr_matrix(X)) for chain in self.chains], axis=0)


class PlainLIFT:
    """KMeans and a linear SVC with Platt scaling, for each label."""

    def __init__(self, ours: Any) -> None:
        self.ours = ours

    def fit(self, X: Any, Y: np.ndarray) -> Self:
        X, seed, self.labels = sp.csr_matrix(X), self.ours.random_state, []
        for positive in Y.T == 1:
            k = math.ceil(round(self.ours.ratio * min(positive.sum(), (~positive).sum()), 9))
            if not k:
                self.labels.append((None, float(positive[0])))
                continue
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                kmeans = KMeans(k, n_init=1, max_iter=100, random_state=seed)
                centres = np.vstack([kmeans.fit(X[side]).cluster_centers_ for side in (positive, ~positive)])
                svm = SVC(kernel="linear", C=self.ours.C, probability=True, random_state=seed)
                self.labels.append((centres, svm.fit(euclidean_distances(X, centres), positive)))
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        return np.column_stack(
            [
                np.full(X.shape[0], svm)
                if centres is None
                else svm.predict_proba(euclidean_distances(X, centres))[:, 1]
                for centres, svm in self.labels
            ]
        )
