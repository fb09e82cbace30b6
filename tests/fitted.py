"""One fit, outside an experiment."""

import numpy as np

from ncem_bench.data.dataset import Dataset
from ncem_bench.experiment.fitting.fit import fit
from ncem_bench.experiment.fitting.view import View
from ncem_bench.experiment.plan.folds import Splits


def fit_fold(data, folds, method, preprocessing=None, sources=(), fold=0):
    """`data` is a Dataset, or X and Y."""
    return fit(method, view_of(data, folds, preprocessing, fold), sources).or_raise()


def view_of(data, folds, preprocessing=None, fold=0):
    data = data if isinstance(data, Dataset) else Dataset(*data, [], [])
    rows = Splits(data, np.asarray(folds), np.arange(len(folds))).rows(fold)
    return View.of(data, rows, preprocessing or {}, seed=0)
