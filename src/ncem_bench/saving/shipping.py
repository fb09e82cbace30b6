"""From a method of an experiment to a model file that is known to work."""

from pathlib import Path
from typing import Any

import numpy as np

from ncem_bench.data.copies import SeenRows
from ncem_bench.data.dataset import Dataset
from ncem_bench.errors import InputError
from ncem_bench.experiment.config import Config
from ncem_bench.experiment.fold_rows import FoldRows
from ncem_bench.experiment.scoring import Scoring
from ncem_bench.files import atomic_path
from ncem_bench.metrics.registry import is_built_in
from ncem_bench.report.loading import load_results
from ncem_bench.saving.model_file import load_model, save_model
from ncem_bench.saving.table_model import TableModel
from ncem_bench.saving.whole_fit import fit_whole

_ROWS_CHECKED = 50


def leader(config: Config, dataset: str) -> str:
    """The trainable method with the best rank on the data set, averaged over the metrics that all of them have."""
    folder = Path("results", config["name"])
    if not (folder / "folds.csv").exists():
        raise InputError(
            f"{folder} has no results to take the best method from. Run it first, or name a --method."
        )
    results = load_results(folder)
    methods = [
        method
        for method in results.methods
        if (dataset, method) in results.pairs
        and method in config["methods"]
        and "scores" not in results.definition(method)
    ]
    metrics = [
        metric
        for metric in results.metrics
        if methods
        and not any(np.isnan(results.per_fold(metric, dataset, method)).any() for method in methods)
    ]
    if not metrics:
        raise InputError(
            f"{folder} has no trained method to rank on '{dataset}'. Run it again, or name a --method."
        )
    ranks = np.array([results.average_ranks(metric, [dataset], methods) for metric in metrics])
    return methods[np.lexsort([*ranks[::-1], ranks.sum(0)])[0]]


def ship(
    config: Config,
    name: str,
    preprocessing: dict[str, Any],
    data: Dataset,
    rows: FoldRows,
    seed: int,
    output: Path,
) -> str:
    """Train and save, and return what there is to say about the model."""
    fit = fit_whole(config, name, preprocessing, data, rows, seed)
    scoring = Scoring(config["decide_for"], tuple(config["metrics"]), config.get("metric_definitions", {}))
    held = {"rows": fit.validation_rows, "scores": fit.validation_scores}
    held |= {f"validation_{key}": value for key, value in held.items()}
    scored = scoring.scored(
        data.Y, data.Y[rows.trained], held, {"probabilistic": hasattr(fit.pipeline, "predict_proba")}
    )
    model = TableModel(
        *(name, fit.pipeline, data.schema, data.feature_names, scoring.decide_for, scored.cuts),
        tuple(filter(is_built_in, scoring.metrics)),
        SeenRows.of(data, rows.train),
    )
    _save_and_check(model, data.inputs[rows.train[:_ROWS_CHECKED]], output)
    shown = dict.fromkeys([*scoring.metrics, *{scoring.decide_for} - {"each"}])
    values = scored.measure({metric: scoring.columns[metric] for metric in shown})
    cut = "a threshold for each label" if np.ndim(model.threshold) else f"the threshold {model.threshold:.3f}"
    return "\n".join(
        [
            f"Chose {fit.chosen or 'the defaults'} and {cut}.",
            f"Scores on the {len(fit.validation_rows)} validation rows, which are optimistic after those choices:",
            *(f"  {metric:<20} {value:.4f}" for metric, value in values.items() if value is not None),
            f"Saved to {output}.",
        ]
    )


def _save_and_check(model: TableModel, sample: Any, output: Path) -> None:
    """Another's class may keep something where it cannot be stored, and would then predict wrongly in silence."""
    with atomic_path(output) as partial:
        save_model(model, partial)
        expected = model.decision_function(sample)
        if not np.allclose(load_model(partial, trust=True).decision_function(sample), expected, atol=1e-5):
            raise InputError(
                f"{model.method} scores differently once it is saved and loaded, so it was not saved."
            )
