"""A blend's fold, made from the stored predictions of its members in place of a fit."""

import time

import numpy as np

from ncem_bench.data.dataset import Dataset
from ncem_bench.errors import InputError
from ncem_bench.experiment.fits import FitPlan
from ncem_bench.experiment.fold_rows import FoldRows
from ncem_bench.experiment.store import Stored, member_fits
from ncem_bench.model_selection.blending import Blend
from ncem_bench.model_selection.merit import merit_of


def blend_fold(fit: FitPlan, data: Dataset, rows: FoldRows, digest: str) -> Stored:
    members = member_fits(fit, rows.fold, digest)
    for member, (arrays, _) in zip(fit.members, members, strict=True):
        if "validation_scores" not in arrays:
            raise InputError(
                f"Its member '{member.method}' has no validation scores, on which weights are chosen."
            )
    held, records = members[0][0]["validation_rows"], [record for _, record in members]
    started, cpu_started = time.perf_counter(), time.process_time()
    blend, validation_scores = Blend.fit(
        data.Y[held],
        [arrays["validation_scores"] for arrays, _ in members],
        [record["probabilistic"] for record in records],
        merit_of(fit.task["method"]["options"].get("tune_for", "average_precision"), data.Y[rows.trained]),
        rows.search_seed(fit.task["seed"]),
        None if data.groups is None else data.groups[held],
    )
    fitted = time.perf_counter()
    own = {"fit_seconds": fitted - started, "fit_cpu_seconds": time.process_time() - cpu_started}
    scores = blend.combine([arrays["scores"] for arrays, _ in members])
    own["predict_seconds"] = time.perf_counter() - fitted
    weights = {
        member.method: float(weight) for member, weight in zip(fit.members, blend.weights, strict=True)
    }
    arrays = {
        "rows": rows.test,
        "scores": scores,
        "validation_rows": held,
        "validation_scores": validation_scores,
    }
    return arrays, {
        **{
            "params": {"weights": weights},
            "chosen": {},
            "candidates": [],
            "failures": [],
            "probabilistic": True,
        },
        # A blend costs what its members do. That of imported scores is not known.
        **{name: seconds + sum(record[name] or 0 for record in records) for name, seconds in own.items()},
        **{
            name: int(np.max([record[name] or 0 for record in records]))
            for name in ("peak_mb", "dropped_rows")
        },
        "train_rows": len(rows.trained),
    }
