"""An interval covers what it says, also with heavy tails, uneven spread and a target that is seldom known."""

import os

import numpy as np
import pandas as pd
import pytest
from project import Project

from ncem_bench import load_model, load_predictions
from ncem_bench.data.dataset import Dataset
from ncem_bench.experiment.config.loading import load_config
from ncem_bench.experiment.fitting.fit import fit
from ncem_bench.experiment.fitting.view import View
from ncem_bench.experiment.plan.folds import FoldRows
from ncem_bench.experiment.plan.methods import resolve_method
from ncem_bench.experiment.scoring.rows import with_stand_ins
from ncem_bench.model_selection.regression.intervals import HeldOutErrors
from ncem_bench.tasks import TASKS

slow = pytest.mark.skipif(
    not os.environ.get("NCEM_SLOW_TESTS"), reason="set NCEM_SLOW_TESTS=1 for long simulations"
)


def draw(rng, rows):
    """Three targets: with heavy tails, with a spread that follows a feature, and with both."""
    X = rng.normal(size=(rows, 3))
    spread = np.exp(0.7 * X[:, 2])
    noise = np.c_[rng.standard_t(2, rows), spread * rng.normal(size=rows), spread * rng.standard_t(3, rows)]
    return X, X[:, [0, 1, 0]] + noise


def coverage_in_one_draw(method, seed, rows):
    X, Y = draw(np.random.default_rng(seed), rows + 500)
    Y[45:rows, 2] = np.nan
    data = Dataset(X, Y, [], [], reading={"task": "regression"})
    view = View.of(data, FoldRows(0, np.arange(rows), np.arange(rows, len(Y))), {}, seed)
    lower, upper = with_stand_ins(fit(method, view).or_raise(), view).intervals.swapaxes(0, 1)
    return ((lower <= Y[rows:]) & (Y[rows:] <= upper)).mean(0)


@pytest.mark.parametrize(
    ("name", "draws", "rows"),
    [
        ("linear", 40, 600),
        pytest.param("linear", 300, 4000, marks=slow),
        pytest.param("gaussian-exact", 30, 300, marks=slow),
    ],
)
def test_the_mean_coverage_of_each_target_is_ninety_percent(name, draws, rows):
    method = resolve_method(load_config({"name": "a", "validation_rows": 100}, TASKS["regression"]), name)
    coverage = np.mean([coverage_in_one_draw(method, seed, rows) for seed in range(draws)], axis=0)
    print(coverage)
    assert coverage.min() >= 0.89
    assert coverage.max() < 0.94


def test_a_count_that_is_mostly_zero_is_covered_whatever_the_refits_rounding():
    rng = np.random.default_rng(0)
    Y = (rng.random((400, 1)) < 0.03) * rng.integers(1, 4, (400, 1)).astype(float)
    errors = HeldOutErrors.of(Y[:200], np.full((200, 1), 1e-9), None, Y[:200])
    lower, upper = errors.intervals(np.full((200, 1), 3e-9), None, 0.9).swapaxes(0, 1)
    assert ((lower <= Y[200:]) & (Y[200:] <= upper)).mean() >= 0.9
    assert (upper - lower).max() < 0.03


def test_the_half_width_is_the_right_error_and_there_is_none_with_too_few():
    sizes = np.full((19, 3), np.nan)
    sizes[:, 0], sizes[:9, 1], sizes[:8, 2] = np.arange(19, 0, -1), np.arange(1, 10), 1
    np.testing.assert_array_equal(HeldOutErrors(sizes, False).half_widths(0.9), [18, 9, np.nan])


def test_every_value_of_a_sparse_target_serves_a_saved_model(tmp_path):
    X, Y = draw(np.random.default_rng(0), 4000)
    Y[45:, 2] = Y[5:, 1] = np.nan
    pd.DataFrame(np.c_[X, Y], columns=[*"abcuvw"]).to_csv(tmp_path / "sparse.csv", index=False)
    project = Project(tmp_path)
    project.ncem("train", "sparse.csv", "--targets", "u,v,w", "--method", "linear", "-o", "a.ncem")
    assert (~np.isnan(load_model(tmp_path / "a.ncem").decision.errors.sizes)).sum(0).tolist() == [4000, 5, 45]
    said = project.ncem("predict", "a.ncem", "sparse.csv", "--intervals", "--ignore-labels", "-o", "out.csv")
    assert "there is none for: v" in said
    assert pd.read_csv(tmp_path / "out.csv")[["u_low", "v_low", "w_low"]].notna().all().tolist() == [
        True,
        False,
        True,
    ]


def test_the_metrics_are_those_of_the_held_out_errors_and_a_models_own_spread_shapes_its_intervals(tmp_path):
    X, Y = draw(np.random.default_rng(0), 400)
    pd.DataFrame(np.c_[X, Y[:, 1]], columns=[*"abcv"]).to_csv(tmp_path / "a.csv", index=False)
    project = Project(
        tmp_path, methods=["linear"], validation_rows=99, only_folds=[0], metrics=["interval_width"]
    )
    project.config["dataset_definitions"] = {"table": {"path": "a.csv", "targets": ["v"]}}
    results = project.run()
    found, row = load_predictions(results.folder, "table", "linear"), results.folds.iloc[0]
    errors = np.abs(Y[found.validation_rows, 1] - found.validation_scores[:, 0])
    half = np.quantile(errors, 0.9 * (len(errors) + 1) / len(errors), method="inverted_cdf")
    assert row.interval_coverage == pytest.approx((np.abs(found.labels - found.scores) <= half).mean())
    assert row.interval_width == pytest.approx(2 * half / np.delete(Y[:, 1], found.rows).std())

    project.ncem("train", "--config", "my config.yaml", "--method", "gaussian-exact", "-o", "a.ncem")
    lower, upper = load_model(tmp_path / "a.ncem").intervals(np.array([[0, 0, -1.5], [0, 0, 1.5]]))
    assert (upper - lower)[1] > 2 * (upper - lower)[0]


def test_a_higher_coverage_makes_no_method_the_best(tmp_path):
    X, Y = draw(np.random.default_rng(0), 100)
    pd.DataFrame(np.c_[X, Y[:, 1]], columns=[*"abcv"]).to_csv(tmp_path / "a.csv", index=False)
    project = Project(tmp_path, methods=["linear", "mean"], folds=2, metrics=["interval_coverage"])
    project.config["dataset_definitions"] = {"table": {"path": "a.csv", "targets": ["v"]}}
    project.config["method_definitions"] = {"mean": {"estimator": "sklearn.dummy.DummyRegressor"}}
    results = project.run(report=True)
    with pytest.raises(ValueError, match="no trained method to rank"):
        results.train("best")
    assert results.summary["mean"].notna().all()
    assert results.summary["rank"].isna().all()
    assert results.ranks["average_rank"].isna().all()
    assert results.ranks["note"].str.contains("the aim is 0.9").all()
    for name in ("ttests", "wins", "bayes", "across_datasets"):
        assert project.table(name).empty
