"""How probable it is that a method is better than another, practically equivalent to it, or worse."""

from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from ncem_bench.report.analysis.paired import Pair, differences
from ncem_bench.results.results import Results
from ncem_bench.stats import bayes
from ncem_bench.stats.significance import Floats

PROBABILITIES = ["p_better", "p_equivalent", "p_worse"]
_COLUMNS = ["metric", "dataset", "method", "opponent", *PROBABILITIES, "rope", "test"]


class _Posterior(NamedTuple):
    dataset: str  # empty for the test across data sets
    test: str
    pair: Pair
    probabilities: Floats  # that the first lies above the second, within the rope, and below
    rope: float  # its width. Across data sets, a relative one is given as a share


def bayesian_tests(results: Results, only: str | None = None) -> pd.DataFrame:
    """A row for each ordered pair on each data set, then across them. `only` keeps the pairs with one method."""
    rows = []
    for metric in results.judged_metrics:
        posteriors: list[_Posterior] = []
        for dataset in results.datasets:
            posteriors += _on_one_dataset(results, metric, dataset, only)
        posteriors += _across_datasets(results, metric, only)
        for dataset, test, (method, opponent), (above, within, below), rope in posteriors:
            better, worse = (above, below) if results.metric(metric).higher_is_better else (below, above)
            rows.append((metric, dataset, method, opponent, better, within, worse, rope, test))
            rows.append((metric, dataset, opponent, method, worse, within, better, rope, test))
    return pd.DataFrame(rows, columns=_COLUMNS)


def _pairs(methods: Iterable[str], only: str | None) -> list[Pair]:
    return [pair for pair in combinations(methods, 2) if only is None or only in pair]


def _on_one_dataset(results: Results, metric: str, dataset: str, only: str | None) -> Iterator[_Posterior]:
    scores = results.scores(metric, dataset)
    pairs = _pairs(scores.on(dataset), only)
    found = differences(results, metric, dataset, pairs, corrected=True)
    if found is None:
        return
    design = results.design(dataset)
    test = design.test(corrected=True) if design.given else "correlated t-test"
    means = dict(zip(scores.methods, scores.means[0], strict=True))
    first_means = np.array([means[method] for method, _ in pairs])
    second_means = np.array([means[opponent] for _, opponent in pairs])
    rope = results.rope(metric)
    widths = rope.width * rope.unit(first_means, second_means)
    for pair, probabilities, width in zip(pairs, bayes.correlated_t_test(found, widths), widths, strict=True):
        yield _Posterior(dataset, test, pair, probabilities, width)


def _across_datasets(results: Results, metric: str, only: str | None) -> Iterator[_Posterior]:
    scores = results.scores(metric)
    if len(scores.datasets) < 2:
        return
    rope = results.rope(metric)
    means = dict(zip(scores.methods, scores.means.T, strict=True))
    for method, opponent in _pairs(scores.methods, only):
        gaps = (means[method] - means[opponent]) / rope.unit(means[method], means[opponent])
        probabilities = bayes.signed_rank_test(gaps, rope.width)
        yield _Posterior("", "signed-rank test", (method, opponent), probabilities, rope.width)
