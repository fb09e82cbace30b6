"""The hand-written trees, AdamW and ReLU kernels, each beside the library code that could replace it."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import scipy.sparse as sp
import torch
from sklearn.ensemble import ExtraTreesRegressor
from torch import nn

import ncem_bench as nb
from benchmarks.folds import prepare, real_fold
from benchmarks.measure import Fold, in_own_process
from benchmarks.tables import header, row
from ncem_bench.experiment.fitting.machine import hardware
from ncem_bench.models._nn.adamw import AdamW
from ncem_bench.models._nn.compiled_ops import CompiledOps
from ncem_bench.models._nn.network import ReLU, Weights, backpropagate, forward, initialise_for_relu_

# Few dense features and labels, and many sparse ones.
DATASETS = ("yeast", "bibtex")
# The defaults of MLP and ExactNCEM.
_HIDDEN, _BATCH, _DROPOUT = 512, 128, 0.6
_TREES, _STEPS, _REPEATS = 5, 40, 3
_OPS = CompiledOps(torch.device("cpu"))

Timed = tuple[str, float, float, str]  # the work, our seconds, the library's, and a remark


def _least_seconds(*rivals: Callable[[], object], calls: int = 1) -> list[float]:
    """Processor time for one call of each. They take turns, and the best of a few tries omits the compiling."""
    least = [np.inf] * len(rivals)
    for _ in range(_REPEATS):
        for number, rival in enumerate(rivals):
            started = time.process_time()
            for _ in range(calls):
                rival()
            least[number] = min(least[number], (time.process_time() - started) / calls)
    return least


def _trees(fold: Fold) -> Timed:
    X, Y, *_ = fold
    # On labels of 0 and 1 the regressor makes the classifier's splits, and needs half its memory.
    ours, theirs = (
        nb.Forest(_TREES, random_state=0),
        ExtraTreesRegressor(_TREES, max_features="sqrt", random_state=0),
    )
    seconds = _least_seconds(lambda: ours.fit(X, Y), lambda: theirs.fit(X, Y))
    our_bytes = sum(
        array.nbytes
        for *nodes, means in ours.trees_
        for array in (*nodes, means.data, means.indices, means.indptr)
    )
    states = [tree.tree_.__getstate__() for tree in theirs.estimators_]
    their_bytes = sum(state["nodes"].nbytes + state["values"].nbytes for state in states)
    remark = f"Ours is {their_bytes / our_bytes:.0f}x smaller"
    return "Grow a tree", seconds[0] / _TREES, seconds[1] / _TREES, remark


def _network(fold: Fold) -> list[Timed]:
    X, Y, rng = fold[0][:_BATCH].astype(np.float32), _OPS.tensor(fold[1][:_BATCH]), np.random.default_rng(0)
    weights = Weights((X.shape[1], _HIDDEN, Y.shape[1]), (0, 0), _OPS.device)
    initialise_for_relu_(weights, rng)
    ours, units = AdamW(_OPS, weights, 0.002, 0.3, 1), ReLU(_DROPOUT, rng)
    module = nn.Sequential(
        nn.Linear(X.shape[1], _HIDDEN), nn.ReLU(), nn.Dropout(_DROPOUT), nn.Linear(_HIDDEN, Y.shape[1])
    )
    theirs = torch.optim.AdamW(module.parameters(), 0.002, weight_decay=0.3, fused=True)
    dense = _OPS.tensor(X.toarray() if sp.issparse(X) else X)

    def our_gradient(batch: object) -> None:
        inputs, logits = forward(_OPS, weights.layers, batch, units)
        delta = _OPS.sigmoid_(logits).sub_(Y)
        backpropagate(_OPS, weights.layers, inputs, delta, ours.gradient.layers, 1 / _BATCH, units)

    def their_gradient() -> None:
        theirs.zero_grad()
        (
            nn.functional.binary_cross_entropy_with_logits(module(dense), Y, reduction="sum") / _BATCH
        ).backward()

    batches = {"dense": dense} | ({"sparse": _OPS.take(X, np.arange(_BATCH))} if sp.issparse(X) else {})
    *our_seconds, their_seconds = _least_seconds(
        *(partial(our_gradient, batch) for batch in batches.values()), their_gradient, calls=_STEPS
    )
    timed = [
        (f"Gradient of a ReLU network, {kind} batch", seconds, their_seconds, "")
        for kind, seconds in zip(batches, our_seconds, strict=True)
    ]
    torch.set_flush_denormal(True)  # as our step does
    steps = _least_seconds(ours.step, theirs.step, calls=_STEPS)
    return [*timed, ("AdamW step", *steps, f"{len(weights.flat):,} weights")]


def _measure(loads: dict[str, Callable[[], Fold]]) -> list[tuple[str, Timed]]:
    folds = {dataset: load() for dataset, load in loads.items()}
    trees = [(dataset, _trees(fold)) for dataset, fold in folds.items()]
    return trees + [(dataset, timed) for dataset, fold in folds.items() for timed in _network(fold)]


def main() -> None:
    print(f"One thread of: {hardware()}")
    header("Work", "Data set", "Ours, ms", "Library, ms", "Ratio", "Remark")
    loads = {dataset: partial(real_fold, prepare(dataset), 0) for dataset in DATASETS}
    for dataset, (work, ours, theirs, remark) in in_own_process(_measure, loads):
        row(work, dataset, f"{1000 * ours:.2f}", f"{1000 * theirs:.2f}", f"{theirs / ours:.1f}x", remark)


if __name__ == "__main__":
    main()
