"""The real rules, from data to page."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from project import ROOT, Project
from sklearn.metrics import label_ranking_average_precision_score

from ncem_bench import load_dataset, load_results
from ncem_bench.experiment.scoring.reporting import rebuild

MIRROR = os.environ.get("NCEM_MIRROR")
needs_real_data = pytest.mark.skipif(not MIRROR, reason="set NCEM_MIRROR to a folder with the Mulan files")


def test_every_built_in_method_and_side_claim_reaches_the_page(tmp_path):
    demo = yaml.safe_load((ROOT / "config" / "demo.yaml").read_text())
    claims = dict.fromkeys(("ncem-3-layers", "ncem-letter"), "all")
    project = Project(
        tmp_path / "a folder", **demo | {"datasets": ["synthetic-sparse"], "folds": 2, "side_claims": claims}
    )
    project.run(side_claims=True)
    output = project.workflow("side_claims", cores=2)
    assert "Average rank" in output and "results/demo" in output
    results, folds = project.folder / "results" / "demo", project.table("folds")
    assert set(folds.columns) >= {
        *("dataset", "method", "fold", "ranking_loss", "coverage", "average_precision", "micro_f1"),
        *("micro_f1_at_half", "threshold", "fit_seconds", "predict_seconds", "unranked_rows", "params"),
    }
    assert len(folds) == 20 and folds.average_precision.min() > 0.75
    assert set(folds.method[folds.micro_f1_at_half.isna()]) == {"kernel-ridge"}
    conditional = project.table("conditional").groupby("method").mean(numeric_only=True)
    assert set(conditional.index) == {"crbm", "ncem", "mlp", "ncem-exact"}
    assert conditional.informed_aupr["ncem-exact"] > conditional.blind_aupr["ncem-exact"]
    assert set(project.table("side_claims").method) == {"ncem-no-pretraining", "ecc-votes", *claims}
    assert json.loads(folds.params.iloc[-1])["precision"] == "float32"
    assert len(project.table("ttests").query("metric == 'coverage'")) == 90
    assert "ExactNCEM" in (results / "report.html").read_text() and list(results.glob("figures/*.png"))

    # Recompute a cell from the raw file and the stored scores, with scikit-learn.
    Y = load_dataset(next(project.folder.glob("data/raw/*/*.arff"))).Y
    fit = np.load(next(project.folder.glob("results/fits/*/lift/*/fold-1.npz")))
    ranked = np.ptp(Y[fit["rows"]], axis=1) > 0
    expected = label_ranking_average_precision_score(Y[fit["rows"]][ranked], fit["scores"][ranked])
    assert folds.query("method == 'lift' and fold == 1").average_precision.item() == pytest.approx(expected)
    assert "Nothing to be done" in project.workflow()


def test_the_examples_run_as_shipped(tmp_path):
    shutil.copy(ROOT / "examples" / "neighbours.py", tmp_path)
    project = Project(tmp_path, **yaml.safe_load((ROOT / "examples" / "my-methods.yaml").read_text()))
    project.run()
    precision = project.table("folds").groupby("method").average_precision.mean()
    assert len(precision) == 4 and precision.min() > 0.6


def test_odd_names_and_missing_labels_survive_a_whole_run(tmp_path):
    dataset, method = "a_b & <c>", "=1+1; $(touch hacked) {x}"
    project = Project(tmp_path, name="it's & mine", datasets=[dataset], methods=[method, "br-logistic"])
    project.config["dataset_definitions"] = {dataset: project.config["dataset_definitions"]["table"]}
    project.config["method_definitions"] = {method: {"estimator": "own.Noisy"}}
    table = pd.read_csv(tmp_path / "my data.csv")
    table.loc[:11, "y0"] = table.loc[5:20, "x1"] = np.nan
    table.to_csv(tmp_path / "my data.csv", index=False)
    project.ncem_run()
    folds = project.table("folds")
    assert set(folds.dataset) == {dataset}
    assert folds.groupby("method").dropped_rows.sum().to_dict() == {method: 24, "br-logistic": 0}
    assert "&lt;c&gt;" in (tmp_path / "results" / "it's & mine" / "report.html").read_text()
    assert not list(tmp_path.rglob("hacked"))


@needs_real_data
def test_birds_genbase_and_a_csv_run_with_a_plug_in_method(tmp_path):
    real = Path(MIRROR).resolve().parent / "inputs" / "real"
    if not real.is_dir():
        pytest.skip(f"{real} does not exist")
    project = Project(tmp_path, datasets=["birds", "genbase", "table"], methods=["forest"])
    project.config["dataset_definitions"] |= {
        "birds": {
            "path": [str(real / f"birds-{part}.arff") for part in ("train", "test")],
            "labels": str(real / "birds.xml"),
        },
        "genbase": {"path": str(real / "genbase.arff.gz"), "ignore": ["protein"]},
    }
    forest = {"estimator": "sklearn.ensemble.RandomForestClassifier", "params": {"n_estimators": 20}}
    project.config["method_definitions"] = {"forest": forest}
    project.run()
    assert project.table("datasets").instances.tolist() == [645, 662, 90]
    precision = (
        load_results(tmp_path / "results/mine")
        .summary.query("metric == 'average_precision'")
        .set_index("dataset")["mean"]
    )
    assert precision["genbase"] > 0.95 and precision["birds"] > 0.45


@needs_real_data
def test_a_built_in_set_is_fetched_and_compared_with_the_paper(tmp_path):
    project = Project(
        tmp_path, datasets=["emotions"], methods=["lift"], folds=10, mirror=str(Path(MIRROR).resolve())
    )
    project.run()
    rebuild(tmp_path / "results/mine", "csv")
    replication = project.table("replication")
    assert len(replication) == 4 and "worse" not in set(replication.verdict)
