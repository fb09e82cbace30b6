import numpy as np
import pytest
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve

from ncem_bench import metrics
from ncem_bench.errors import InputError
from ncem_bench.metrics.by_label import by_label
from ncem_bench.metrics.registry import METRICS, metric_named
from ncem_bench.metrics.resampling import bootstrap


@pytest.fixture(params=range(3))
def problem(request):
    rng = np.random.default_rng(request.param)
    scores = rng.beta(0.6, 1.5, (80, 7))
    Y = (rng.random(scores.shape) < scores).astype(int)
    Y[0], Y[1] = 0, 1
    return Y, scores


def test_against_scikit_learn(problem):
    Y, scores = problem
    frequency, mean = calibration_curve(Y.ravel(), scores.ravel(), n_bins=10)
    sizes = np.histogram(scores, np.linspace(0, 1, 11))[0]
    expected = {
        "macro_aupr": sk.average_precision_score(Y, scores, average="macro"),
        "micro_aupr": sk.average_precision_score(Y, scores, average="micro"),
        "micro_auc": sk.roc_auc_score(Y, scores, average="micro"),
        "log_loss": sk.log_loss(Y.ravel(), scores.ravel()),
        "calibration_error": np.average(np.abs(frequency - mean), weights=sizes[sizes > 0]),
        **{f"ndcg_at_{k}": sk.ndcg_score(Y, scores, k=k) for k in (1, 3, 20)},
    }
    assert {name: metric_named(name).of(Y, scores, Y) for name in expected} == pytest.approx(expected)
    chosen = scores > 0.6
    assert metrics.jaccard(Y, chosen) == pytest.approx(
        sk.jaccard_score(Y, chosen, average="samples", zero_division=1)
    )
    *shares, support = sk.precision_recall_fscore_support(Y, chosen, zero_division=0)
    areas = sk.average_precision_score(Y, scores, average=None)
    np.testing.assert_allclose(by_label(Y, scores, chosen), np.column_stack([support, *shares, areas]))


@pytest.mark.parametrize("k", [1, 3, 9])
def test_the_top_k_by_brute_force_with_ties_and_missing_labels(problem, k):
    Y, scores = problem[0].astype(float), problem[1].round(1)
    Y[np.random.default_rng(0).random(Y.shape) < 0.1] = np.nan
    train = np.triu(np.ones((30, 7)))
    weights = [
        1 + (np.log(30) - 1) * 2.5**0.55 * np.exp(-0.55 * np.log(count + 1.5)) for count in train.sum(0)
    ]
    precision, recall, found, possible = [], [], 0, 0
    for truth, row in zip(Y, scores, strict=True):
        ranked = sorted(
            (label for label in range(7) if truth[label] in (0, 1)), key=lambda n: (-row[n], truth[n])
        )
        hits = [label for label in ranked[:k] if truth[label]]
        precision.append(len(hits) / k)
        recall.append(len(hits) / max(1, np.nansum(truth)))
        found += sum(weights[label] for label in hits)
        possible += sum(sorted((weights[label] for label in ranked if truth[label]), reverse=True)[:k])
    ours = [metric_named(f"{name}_at_{k}").of(Y, scores, train) for name in ("precision", "recall", "psp")]
    assert ours == pytest.approx([np.mean(precision), np.mean(recall), found / possible])


@pytest.mark.parametrize(
    "name",
    [*(name for name in METRICS if METRICS[name].row_mean), "precision_at_2", "recall_at_2", "ndcg_at_2"],
)
def test_the_quick_bootstrap_gives_what_resampling_would(problem, name):
    (Y, scores), metric, groups = problem, metric_named(name), np.arange(80) // 3
    taken = scores > 0.5 if metric.takes == "labels" else scores
    slow = bootstrap(metric._replace(row_mean=False), Y, taken, Y, groups)
    np.testing.assert_allclose(bootstrap(metric, Y, taken, Y, groups), slow)


def test_the_bootstrap_of_a_mean_has_its_standard_error_and_keeps_groups_whole(problem):
    Y, scores = problem
    metric = metric_named("precision_at_1")
    error = Y[np.arange(80), scores.argmax(1)].std() / np.sqrt(80)
    assert bootstrap(metric, Y, scores, Y).std() == pytest.approx(error, rel=0.1)
    copies = np.repeat(np.arange(80), 9)
    assert bootstrap(metric, Y[copies], scores[copies], Y, copies).std() == pytest.approx(error, rel=0.1)


def spoiler(Y, scores):
    Y[:], scores[:] = 0, 0
    return scores


def test_a_users_metric_gets_copies_and_must_return_a_number(problem, monkeypatch):
    Y, scores = problem
    monkeypatch.setattr(metrics, "spoiler", spoiler, raising=False)
    definition = {"function": "ncem_bench.metrics.spoiler", "takes": "scores", "better": "lower"}
    with pytest.raises(InputError, match=r"'mine'.*one finite number"):
        metric_named("mine", {"mine": definition}).of(Y, scores, Y)
    assert Y.any() and scores.any()
