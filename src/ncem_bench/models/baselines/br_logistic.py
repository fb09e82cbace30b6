"""Binary relevance: one logistic regression for each label."""

from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import expit

from ncem_bench.models import base
from ncem_bench.models._solvers.links import fit_logistic_links, inverse_penalty
from ncem_bench.models.base import Matrix, MultiLabelClassifier, Rule, draw_seed, with_both_classes
from ncem_bench.models.inputs import choose_origin, shifted_rows


class BRLogistic(MultiLabelClassifier):
    """Independent L2-penalised logistic regressions. `relative_C` and `C` are as in `ECC`.

    A missing label (NaN) leaves its row out of that label's regression only.
    """

    relative_cost = 0.04
    supports_missing_labels = True
    _rules: ClassVar[dict[str, Rule]] = {"relative_C": base.POSITIVE, "C": base.either(base.POSITIVE, None)}

    def __init__(self, *, relative_C: float = 10.0, C: float | None = None, random_state: Any = None) -> None:
        self.relative_C = relative_C
        self.C = C
        self.random_state = random_state

    def _fit(self, X: Matrix, Y: np.ndarray) -> Self:
        self.origin_ = choose_origin(X)
        X = shifted_rows(X, self.origin_)
        self.C_ = inverse_penalty(X, self.C, self.relative_C)
        self.links_ = fit_logistic_links(X, Y, self.C_, np.random.default_rng(draw_seed(self.random_state)))
        return self

    @with_both_classes
    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each label's probability, as rows x labels."""
        X = self._check_features(X)
        return expit(self.links_.margins(shifted_rows(X, self.origin_)), dtype=np.float64)
