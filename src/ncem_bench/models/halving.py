"""Choosing settings and a stopping epoch on validation rows, by successive halving."""

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from ncem_bench.metrics.ranking import mean_average_precision
from ncem_bench.models.base import DivergedError, Matrix, MultiLabelClassifier

logger = logging.getLogger(__name__)

Split = tuple[np.ndarray, np.ndarray]

_INNER_FOLDS = 5


def validation_splits(n_rows: int, seed: int, enough_rows: int = 500) -> list[Split]:
    """(training rows, validation rows) for a fifth of the rows, and for more fifths until there are enough."""
    if n_rows < 2:
        raise ValueError(f"Choosing settings needs at least 2 training rows, but n_samples = {n_rows}.")
    parts = np.array_split(np.random.default_rng(seed).permutation(n_rows), min(_INNER_FOLDS, n_rows))
    used = parts[: max(1, math.ceil(enough_rows / len(parts[0])))]
    return [(np.setdiff1d(np.arange(n_rows), held), np.sort(held)) for held in used]


@dataclass(frozen=True)
class Budget:
    """How many epochs the candidates of a model that trains by epochs get.

    All run to `first_rung`. Then the better half go on to twice that, and so on, until one is left to run to
    the end. A candidate also stops once `patience` checks in a row have not improved on its best.
    """

    first_rung: int = 10
    patience: int = 2
    choose_epoch: bool = True


@dataclass
class Selection:
    """The candidates that did not fail, best first, with the scores each gave the validation rows."""

    settings: list[dict[str, Any]]
    precisions: list[float]
    scores: list[np.ndarray]
    rows: np.ndarray
    failures: list[str]

    @property
    def best(self) -> dict[str, Any]:
        return self.settings[0]


@dataclass
class _Part:
    """One split's data, and what the candidates share while they train on it."""

    X: Matrix
    Y: np.ndarray
    held_X: Matrix
    cache: dict[Any, Any]


class _Trial:
    """One candidate, and the best that it has scored so far."""

    def __init__(self, settings: dict[str, Any], truth: np.ndarray) -> None:
        self.settings, self._truth = settings, truth
        self.precision, self.epoch = -math.inf, 0
        self.scores: np.ndarray | None = None
        self.error: Exception | None = None

    @contextmanager
    def dropped_on_error(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            logger.warning("Dropped %s", describe_failure(self.settings, error))
            logger.info("It failed here:", exc_info=True)
            self.precision, self.scores, self.error = -math.inf, None, error

    def record(self, scores: list[np.ndarray], epoch: int = 0) -> bool:
        """Keep the scores if they are the best yet, and say whether they were."""
        pooled = np.concatenate(scores)
        if not np.isfinite(pooled).all():
            raise DivergedError("The scores are not finite.")
        precision = mean_average_precision(self._truth, pooled)
        logger.info(
            "%s%s: validation average precision %.4f",
            self.settings,
            f", epoch {epoch}" if epoch else "",
            precision,
        )
        if math.isnan(precision):
            # No row has both a relevant and an irrelevant label (one label, say), so rank by squared error.
            precision = -float(np.nanmean((pooled - self._truth) ** 2))
        improved = precision > self.precision
        if improved:
            self.precision, self.epoch, self.scores = precision, epoch, pooled
        return improved


def _checkpoints(first_rung: int, last: int, between_rungs: bool) -> list[int]:
    """Epochs to score at: every rung and the last, and if wanted a few before the first and one between rungs."""
    steps = range(-3, 2 * last.bit_length() + 1) if between_rungs else range(0, 2 * last.bit_length() + 1, 2)
    return sorted({min(max(round(first_rung * 2 ** (step / 2)), 1), last) for step in steps})


def _train_by_epochs(
    trial: _Trial, model: Any, parts: list[_Part], budget: Budget, alone: bool
) -> Iterator[int]:
    """Train on every split in step, and yield each checkpoint's epoch."""
    copies = [clone(model) for _ in parts]
    runs = [copy.iter_epochs(part.X, part.Y, part.cache) for copy, part in zip(copies, parts, strict=True)]
    last, choose_epoch = model.stop_epoch or model.max_epochs, budget.choose_epoch and not model.stop_epoch
    checkpoints = (
        [last] if alone and not choose_epoch else _checkpoints(budget.first_rung, last, choose_epoch)
    )
    misses = 0
    for epoch, *_ in zip(*runs, strict=True):
        if epoch not in checkpoints:
            continue
        if not choose_epoch:
            trial.precision = -math.inf
        scores = [copy.trial_scores(part.held_X) for copy, part in zip(copies, parts, strict=True)]
        misses = 0 if trial.record(scores, epoch) else misses + 1
        yield epoch
        if epoch == last or (misses >= budget.patience and epoch > budget.first_rung):
            return


def _halve(trials: list[_Trial], models: list[Any], parts: list[_Part], budget: Budget) -> list[_Trial]:
    """Return the trials, best first."""
    runs = {
        trial: _train_by_epochs(trial, model, parts, budget, len(trials) == 1)
        for trial, model in zip(trials, models, strict=True)
    }
    rung, dropped = budget.first_rung, list[_Trial]()
    while True:
        for trial in trials:
            with trial.dropped_on_error():
                next((epoch for epoch in runs[trial] if epoch >= rung and len(trials) > 1), None)
        trials = sorted(trials, key=lambda trial: -trial.precision)
        if len(trials) == 1:
            return trials + dropped
        kept = math.ceil(len(trials) / 2)
        for trial in trials[kept:]:
            runs.pop(trial)
        trials, dropped, rung = trials[:kept], trials[kept:] + dropped, 2 * rung


def describe_failure(settings: dict[str, Any], error: Exception) -> str:
    return f"the candidate {settings}: {type(error).__name__}: {error}"


def trains_by_epochs(estimator: Any) -> bool:
    return isinstance(estimator, MultiLabelClassifier) and hasattr(estimator, "iter_epochs")


def select(
    estimator: Any,
    candidates: Sequence[dict[str, Any]],
    X: Matrix,
    Y: np.ndarray,
    splits: Sequence[Split],
    budget: Budget | None = None,
    fit_and_score: Callable[[Any, Matrix, np.ndarray, Matrix], np.ndarray] | None = None,
) -> Selection:
    """Rank the candidates by average precision on the validation rows of all splits together.

    A candidate that raises is dropped, and if all do, one of their errors is raised.
    `fit_and_score(model, X, Y, held_X)` serves estimators that do not train by epochs.
    """
    rows = np.concatenate([held for _, held in splits])
    parts = [_Part(X[kept], Y[kept], X[held], {}) for kept, held in splits]
    trials = [_Trial(dict(settings), Y[rows]) for settings in candidates]
    models = [clone(estimator).set_params(**clone(settings, safe=False)) for settings in candidates]
    if trains_by_epochs(estimator):
        trials = _halve(trials, models, parts, budget or Budget())
    else:
        assert fit_and_score is not None
        for trial, model in zip(trials, models, strict=True):
            with trial.dropped_on_error():
                trial.record([fit_and_score(clone(model), part.X, part.Y, part.held_X) for part in parts])
        trials.sort(key=lambda trial: -trial.precision)
    sound = [(trial, trial.scores) for trial in trials if trial.scores is not None]
    failed = [(trial.settings, trial.error) for trial in trials if trial.error]
    if not sound:
        raise failed[0][1]
    return Selection(
        [trial.settings | ({"stop_epoch": trial.epoch} if trial.epoch else {}) for trial, _ in sound],
        [trial.precision for trial, _ in sound],
        [scores for _, scores in sound],
        rows,
        [describe_failure(*failure) for failure in failed],
    )
