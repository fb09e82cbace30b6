"""The scripts in examples/other-tools, run by the tools themselves on a real export."""

import os
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from project import ROOT, Project
from sklearn.linear_model import Ridge
from sklearn.metrics import label_ranking_average_precision_score
from sklearn.preprocessing import StandardScaler

from ncem_bench import load_predictions

EXAMPLES = ROOT / "examples" / "other-tools"
LABELS = ["amazed-suprised", '2 "é", 5%', "=if"]
# With its default settings, R rewrites every one of those names.
REWRITE = "for (f in Sys.glob('theirs/*/*.csv')) write.csv(read.csv(f), f)"
COMMANDS = {
    "mat": [["octave-cli", "--norc", "--path", EXAMPLES, "--eval", "ridge_scores('out/table', 'theirs')"]],
    "csv": [["Rscript", EXAMPLES / "ridge_scores.R", "out/table", "theirs"], ["Rscript", "-e", REWRITE]],
}


@pytest.mark.parametrize("given_split", [False, True])
@pytest.mark.parametrize("kind", COMMANDS)
def test_the_scores_that_come_back_are_those_of_scikit_learn(tmp_path, kind, given_split):
    if not shutil.which(program := COMMANDS[kind][0][0]):
        pytest.skip(f"{program} is not installed")
    theirs = {"theirs": {"scores": "theirs/repeat-{repeat}/fold-{fold}.csv"}}
    project = Project(tmp_path, methods=["theirs"], method_definitions=theirs, validation_rows=30)
    table = pd.read_csv(tmp_path / "my data.csv")
    table.columns = [*table.columns[:4], *LABELS]
    X, Y = table.iloc[:, :4].to_numpy(), table[LABELS].to_numpy()
    files = {"path": table}
    if given_split:
        table.insert(0, "Post ID", [f"p{row}" for row in range(90)])
        files = {"path": table[:50], "validation_path": table[50:70], "test_path": table[70:]}
        project.config["dataset_definitions"]["table"]["id_column"] = "Post ID"
    for key, rows in files.items():
        rows.to_csv(tmp_path / f"{key}.csv", index=False)
        project.config["dataset_definitions"]["table"][key] = f"{key}.csv"

    project.ncem("export", "my config.yaml", "--output", "out", "--format", kind)
    for command in COMMANDS[kind]:
        subprocess.run(command, cwd=tmp_path, env=os.environ | {"LC_ALL": "C.UTF-8"}, check=True, timeout=300)
    folds = project.run().folds.set_index("fold")

    splits = pd.read_csv(tmp_path / "out/table/splits.csv")
    assert len(folds) == (1 if given_split else 3) and set(folds.threshold_rule) == {"tuned"}
    for (fold, _), rows in splits.groupby(["fold", "inner_fold"]):
        train, validation, test = (rows.row[rows.part == part] for part in ("train", "validation", "test"))
        trained = train if given_split else [*train, *validation]
        scaled = StandardScaler().fit(X[trained]).transform(X)
        expected = Ridge(alpha=1).fit(scaled[trained], Y[trained]).predict(scaled[test])
        with project.entered():
            found = load_predictions("results/mine", "table", "theirs", fold=fold)
        np.testing.assert_allclose(found.scores, expected, atol=1e-6, rtol=0)
        written = pd.read_csv(tmp_path / f"theirs/repeat-0/fold-{fold}.csv").set_index("row").iloc[:, -3:]
        np.testing.assert_allclose(written.loc[test], expected, atol=1e-12, rtol=0)
        inner = Ridge(alpha=1).fit(scaled[train], Y[train]).predict(scaled[validation])
        np.testing.assert_allclose(written.loc[validation], inner, atol=1e-12, rtol=0)
        ranked = np.ptp(Y[test], axis=1) == 1
        assert folds.average_precision[fold] == pytest.approx(
            label_ranking_average_precision_score(Y[test][ranked], expected[ranked])
        )
