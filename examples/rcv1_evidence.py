"""Recompute the evidence that Mulan's five rcv1 files are corrupt, and draw the figure of docs/rcv1.md.

python examples/rcv1_evidence.py [FIGURE.png]
"""

import os
import sys
import tempfile

import numpy as np
from matplotlib.figure import Figure
from scipy.sparse.linalg import norm
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import label_ranking_average_precision_score

from ncem_bench.data.dataset import Dataset
from ncem_bench.data.download.fetch import obtain
from ncem_bench.data.load import read_definition
from ncem_bench.data.repair import labels_sha256, repair
from ncem_bench.experiment.config.loading import load_config

HALF = 3000


def ridge_precision(data: Dataset, train: slice, test: slice) -> float:
    Y = data.Y[train]
    scores = KernelRidge(alpha=1).fit(data.X[train], Y - Y.mean(0)).predict(data.X[test]) + Y.mean(0)
    labelled = data.Y[test].any(1)
    return label_ranking_average_precision_score(data.Y[test][labelled], scores[labelled])


def evidence(data: Dataset) -> list[str]:
    Y = data.Y
    together, common = Y.T @ Y, Y.sum(0) >= 20
    implies_another = (together == Y.sum(0)[:, None]).sum(1) > 1
    return [
        f"{(np.abs(norm(data.X, axis=1) - 1) > 1e-5).sum()}",
        f"{np.corrcoef(Y[:HALF].sum(0), Y[HALF:].sum(0))[0, 1]:.3f}",
        f"{(implies_another & common).sum()} of {common.sum()}",
        f"{ridge_precision(data, slice(2000), slice(2000, HALF)):.2f}",
        f"{ridge_precision(data, slice(2000), slice(HALF, None)):.2f}",
    ]


def draw(published: Dataset, repaired: Dataset, path: str) -> None:
    figure = Figure(figsize=(9, 4), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for axes, data, title in zip(panels, (published, repaired), ("As published", "Repaired"), strict=True):
        cells = np.hstack([data.X[:, -20:].toarray() == 1, data.Y]).reshape(60, 100, -1).mean(1)
        axes.imshow(np.sqrt(cells), cmap="Blues", aspect="auto", extent=(-19.5, 101.5, 6000, 0))
        axes.axvline(0.5, color="#D55E00", linewidth=1)
        axes.set(title=f"rcv1subset2: {title.lower()}", xlabel="The last 20 features, then the 101 labels")
    panels[0].set_ylabel("Row")
    figure.savefig(path, dpi=110, metadata={"Software": None})


def main(figure: str | None = None) -> None:
    definitions = load_config({"extends": "paper"})["dataset_definitions"]
    print(
        "| Set | Form | Rows not of unit length | Correlation | Labels that imply another | Same half | Other half |"
    )
    print("|---|---|---|---|---|---|---|")
    checksums = []
    for name in (f"rcv1subset{number}" for number in range(1, 6)):
        with tempfile.TemporaryDirectory() as folder:
            published = read_definition(obtain(definitions[name], folder, os.environ.get("NCEM_MIRROR")))
        repaired = repair(published, definitions[f"{name}-repaired"]["repair"])
        for form, data in (("published", published), ("repaired", repaired)):
            print(f"| {' | '.join([name, form, *evidence(data)])} |", flush=True)
        checksums.append(f"{name}: {repaired.Y.sum()} positives, SHA-256 {labels_sha256(repaired.Y)}")
        if figure and name == "rcv1subset2":
            draw(published, repaired, figure)
    print("\nThe repaired labels:", *checksums, sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
