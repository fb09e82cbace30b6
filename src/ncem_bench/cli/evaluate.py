"""Score a saved model on labelled rows, overall and for each label."""

import argparse

from ncem_bench.cli.arguments import add_model_arguments, open_model
from ncem_bench.errors import InputError

EXAMPLES = """
  ncem evaluate birds.ncem labelled.csv --output quality.csv

The model is never shown the labels. The output has the columns metric and value. Each label's figures follow
the overall ones, under names such as f1[sea].
"""

add_arguments = add_model_arguments


def execute(arguments: argparse.Namespace) -> None:
    import numpy as np
    import pandas as pd
    from tqdm import tqdm

    from ncem_bench.experiment.scoring import Scored, Scoring
    from ncem_bench.metrics import by_label
    from ncem_bench.report.files import write_table

    model, chunks = open_model(arguments), []
    unlabelled = InputError(
        f"{' + '.join(arguments.files)} gives no labels, so there is nothing to score against."
    )
    with tqdm(desc="Predicting", unit=" rows", delay=1, mininterval=1) as progress:
        for rows in model.read(arguments.files, **dict(arguments.read)):
            if rows.known is None:
                raise unlabelled
            chunks.append((rows.known, model.decision_function(rows.inputs)))
            progress.update(len(rows.known))
    Y, scores = map(np.concatenate, zip(*chunks, strict=True))
    if np.isnan(Y).all() or (rows.is_listing and not (Y == 1).any()):
        raise unlabelled
    # A model file holds no training labels.
    metrics = {
        name: metric
        for name, metric in Scoring(model.decide_for, model.metrics).columns.items()
        if not metric.needs_training_labels
    }
    thresholds = model.thresholds or dict.fromkeys(metrics, model.threshold)
    measured = Scored(Y, scores, hasattr(model.pipeline, "predict_proba"), thresholds, Y[:0]).measure(metrics)
    overall = [(name, value) for name, value in measured.items() if value is not None]
    each = [
        (f"{column}[{label}]", value)
        for label, values in zip(
            model.label_names, by_label.by_label(Y, scores, scores >= thresholds["macro_f1"]), strict=True
        )
        for column, value in zip(by_label.COLUMNS, values, strict=True)
    ]
    write_table(arguments.output, pd.DataFrame(overall + each, columns=["metric", "value"]))
    print(f"On {len(Y)} rows:", *(f"  {name:<32}{value:.4f}" for name, value in overall), sep="\n")
    if missing := int(np.isnan(Y).sum()):
        print(f"The file does not give {missing} of the {Y.size} label values, and they are left out.")
    print(f"Wrote these, and each label's figures, to {arguments.output}.")
