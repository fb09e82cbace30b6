"""One fit, outside an experiment."""

import numpy as np

from ncem_bench.data.dataset import Dataset
from ncem_bench.experiment.fitting.fit import fit
from ncem_bench.experiment.fitting.view import View
from ncem_bench.experiment.plan.folds import Splits


def fit_fold(data, folds, method, preprocessing=None, sources=(), fold=0):
    """`data` is a Dataset, or X and Y."""
    data = data if isinstance(data, Dataset) else Dataset(*data, [], [])
    view = View.of(
        data, Splits(data, np.asarray(folds), np.arange(len(folds))).rows(fold), preprocessing or {}, seed=0
    )
    return fit(method, view, sources).or_raise()
