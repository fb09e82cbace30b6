"""Train one method on one fold and score its test rows."""

import inspect
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.pipeline import Pipeline

from ncem_bench.data.text import make_preprocessor
from ncem_bench.experiment.estimators import build_estimator, build_value, describe_value
from ncem_bench.experiment.fold_rows import FoldRows
from ncem_bench.experiment.machine import clocks
from ncem_bench.experiment.seeds import derive_seed
from ncem_bench.model_selection.search import ValidationSearch
from ncem_bench.model_selection.threshold import TunedThreshold
from ncem_bench.models.base import Matrix, MultiLabelClassifier
from ncem_bench.models.joint import reveal_half


def build_pipeline(
    method: dict[str, Any], preprocessing: dict[str, Any], seed: int, inherited: dict[str, Any] | None = None
) -> Pipeline:
    """Preprocessing, search and threshold around a method. `inherited` is what its base method chose."""
    params = (inherited or {}) | method["params"]
    if "repeat_layers" in method:
        layers = build_estimator(method["estimator"], params).hidden_layer_sizes
        params["hidden_layer_sizes"] = list(layers) * method["repeat_layers"]
    grid = {name: [build_value(value) for value in values] for name, values in method["search"].items()}
    estimator = build_estimator(method["estimator"], params)
    if (
        preprocessing.get("text")
        and isinstance(estimator, MultiLabelClassifier)
        and "scaling" in estimator.get_params()
    ):
        # Scaling each column would undo the weights of TF-IDF.
        estimator.set_params(scaling=params.get("scaling", "none"))
    search = ValidationSearch(estimator, grid, random_state=seed, **method["options"])
    return Pipeline([("preprocess", make_preprocessor(preprocessing)), ("classify", TunedThreshold(search))])


def training_features(pipeline: Pipeline, X: Matrix, rows: FoldRows) -> Matrix:
    """Fit the preprocessing, and apply it to the rows that the search is given."""
    trained = pipeline["preprocess"].fit_transform(X[rows.trained])
    if rows.validation is None:
        return trained
    # A validation file's rows follow the training rows.
    held = pipeline["preprocess"].transform(X[rows.train[rows.validation]])
    return (
        sparse.vstack([trained, held], format="csr")
        if sparse.issparse(trained)
        else np.vstack([trained, held])
    )


def takes_known_labels(estimator: Any) -> bool:
    scorer = getattr(estimator, "predict_proba", None)
    return scorer is not None and "known" in inspect.signature(scorer).parameters


def run_fold(
    X: Matrix,
    Y: np.ndarray,
    rows: FoldRows,
    task: dict[str, Any],
    inherited: dict[str, Any] | None = None,
) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """Return the fold's arrays (test and validation rows, with their scores) and its record."""
    train, test = rows.train, rows.test
    pipeline = build_pipeline(
        task["method"], task["preprocessing"], rows.search_seed(task["seed"]), inherited
    )
    started, cpu_started = clocks()
    pipeline["classify"].fit(
        training_features(pipeline, X, rows), Y[train], groups=rows.groups, validation=rows.validation
    )
    fitted, cpu_fitted = clocks()
    features, model = pipeline["preprocess"].transform(X[test]), pipeline["classify"]
    arrays = {"rows": test, "scores": model.decision_function(features)}
    predicted, _ = clocks()
    if not np.isfinite(arrays["scores"]).all():
        raise ValueError("The scores of the test rows are not all finite.")
    search, best = model.search_, model.search_.best_estimator_
    order = np.argsort(search.validation_rows_)
    arrays["validation_rows"] = train[search.validation_rows_[order]]
    arrays["validation_scores"] = search.validation_scores_[order]
    if task["method"].get("known_labels", True) and takes_known_labels(best):
        noise = np.random.default_rng(derive_seed(task["seed"], "reveal", rows.fold)).random(Y[test].shape)
        arrays["revealed"] = reveal_half(np.ones(noise.shape), noise.argsort(axis=1).argsort(axis=1)) == 1
        arrays["informed"] = best.predict_proba(features, known=np.where(arrays["revealed"], Y[test], np.nan))
    params = (best.estimator if hasattr(best, "per_label_") else best).get_params(deep=False)
    return arrays, {
        "params": describe_value(
            params | search.best_params_ | ({"per_label": True} if getattr(best, "per_label_", False) else {})
        ),
        "chosen": describe_value(search.best_params_),
        "candidates": describe_value(search.candidates_),
        "failures": search.failures_,
        "threshold": model.threshold_,
        "probabilistic": hasattr(model, "predict_proba"),
        "train_rows": len(rows.trained),
        "dropped_rows": search.n_dropped_rows_,
        "fit_seconds": fitted - started,
        "fit_cpu_seconds": cpu_fitted - cpu_started,
        "predict_seconds": predicted - fitted,
    }
