"""Continuous targets: the scores are predictions in the user's units, and every method has a distribution."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from ncem_bench.metrics import regression
from ncem_bench.metrics.registry import INTERVAL_COVERAGE, REGRESSION_METRICS
from ncem_bench.tasks.base import Predicted, Task

# The energy score is unbiased for any number of samples, so a large test set can do with few.
_FEWEST_SAMPLES, _MOST_SAMPLES, _MOST_CELLS = 10, 200, 20_000_000


def _n_samples(cells: int) -> int:
    return int(np.clip(_MOST_CELLS // cells, _FEWEST_SAMPLES, _MOST_SAMPLES))


class Regression(Task):
    name, noun, default_methods = "regression", "targets", ("gaussian-exact", "linear")
    defaults: ClassVar[dict[str, Any]] = {
        "methods": ["regression-blend", "gaussian-exact", "single-target", "extra-trees", "linear"],
        "metrics": ["arrmse", "energy_score", "rmse", "mae", "r2"],
        "tune_for": "arrmse",
        "side_claims": {},
    }
    method_keys = ("scale_targets",)
    dtype = np.float64
    metrics, offers = REGRESSION_METRICS, ("predictions", "samples", "intervals")
    validates_each_column = True
    known_metric, column_figures = "arrmse", regression.TARGET_COLUMNS

    def search(self, estimator: Any, grid: dict[str, list[Any]], **options: Any) -> Any:
        from ncem_bench.model_selection.regression.search import RegressionSearch

        own_units = options.pop("own_units", False)
        search = RegressionSearch(estimator, grid, **options)
        search.own_units = own_units
        return search

    def search_options(self, definition: dict[str, Any]) -> dict[str, Any]:
        """Another's parameters, such as Lasso's penalty, are in the targets' units. Our regressors have none."""
        is_anothers = not definition.get("estimator", "ncem_bench.").startswith("ncem_bench.")
        return {"own_units": True} if is_anothers and not definition.get("scale_targets") else {}

    def blend(self) -> Any:
        from ncem_bench.model_selection.regression.blending import RegressionBlend

        return RegressionBlend

    def informed(self, model: Any, X: Any, known: np.ndarray) -> np.ndarray | None:
        return model.predict(X, known) if getattr(model, "takes_known", False) else None

    def samples(self, model: Any, X: Any) -> np.ndarray | None:
        if not getattr(model, "can_sample", False):
            return None
        return model.sample(X, _n_samples(X.shape[0] * len(model.mean_)))

    def stand_ins(
        self, scores: np.ndarray, validation: tuple[np.ndarray, np.ndarray], known: Any
    ) -> dict[str, Any]:
        from ncem_bench.model_selection.regression.residuals import Residuals

        residuals = Residuals.of(*validation)
        found = {"samples": residuals.sample(scores, _n_samples(scores.size))}
        if known is not None and not known.mask.all():
            found |= {"revealed": ~known.mask, "informed": residuals.informed(scores, known.filled(np.nan))}
        return found

    def intervals(
        self, scores: np.ndarray, samples: np.ndarray | None, validation: tuple[np.ndarray, np.ndarray, Any]
    ) -> np.ndarray:
        from ncem_bench.model_selection.regression.intervals import HeldOutErrors, spread_of

        errors = HeldOutErrors.of(*validation)
        spreads = spread_of(samples) if errors.are_relative and samples is not None else None
        return errors.intervals(scores, spreads, INTERVAL_COVERAGE)

    def fold_figures(self, Y: np.ndarray, Y_train: np.ndarray) -> dict[str, int]:
        return {"constant_targets": int((~(regression.column_deviations(Y_train) > 0)).sum())}

    def judge_known(self, hidden: np.ndarray, scores: np.ndarray, Y_train: np.ndarray) -> float:
        return regression.arrmse(hidden, scores, Y_train)

    def by_column(self, folds: Sequence[Predicted]) -> np.ndarray:
        return regression.by_target(
            np.vstack([fold.Y for fold in folds]), np.vstack([fold.scores for fold in folds])
        )
