"""The worked study in examples/, run as its page says."""

import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import yaml
from project import ROOT, Project
from scipy import stats
from sklearn import metrics

from ncem_bench import load_predictions
from ncem_bench.experiment.scoring.reporting import rebuild


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = shutil.copytree(ROOT / "examples" / "study", tmp_path_factory.mktemp("study") / "study")
    config = yaml.safe_load((folder / "study.yaml").read_text())
    project = Project(folder, **config | {"datasets": ["synthetic-dense"]})
    project.ncem("export", "study.yaml", "--output", "exported")
    subprocess.run([sys.executable, "outside.py"], cwd=folder, check=True)
    project.run(report=True)
    return project


def test_the_round_trip_scores_as_scikit_learn_does(study):
    folds = study.table("folds").query("method == 'outside'")
    assert len(folds) == 6 and set(folds.threshold_rule) == {"tuned"} and folds.fit_seconds.isna().all()
    for row in folds.itertuples():
        test = study.folder / f"exported/synthetic-dense/repeat-{row.repeat}/fold-{row.fold}/test.csv"
        Y = pd.read_csv(test, index_col="row").filter(like="label")
        theirs = study.folder / f"theirs/synthetic-dense/repeat-{row.repeat}-fold-{row.fold}.csv"
        scores, ranked = pd.read_csv(theirs, index_col="row").loc[Y.index], Y.nunique(axis=1) > 1
        expected = (
            metrics.label_ranking_average_precision_score(Y[ranked], scores[ranked]),
            metrics.roc_auc_score(Y, scores),
            metrics.f1_score(Y, scores >= row.threshold, average="micro"),
            ((scores >= row.threshold).sum(axis=1) - Y.sum(axis=1)).abs().mean(),
        )
        assert (row.average_precision, row.macro_auc, row.micro_f1, row.cardinality_error) == pytest.approx(
            expected
        )


def test_repeats_have_fresh_folds_and_the_corrected_test(study):
    first, second = (
        load_predictions(study.folder / "results/study", "synthetic-dense", "ecc", 0, n) for n in (0, 1)
    )
    assert 20 < len(np.intersect1d(first.rows, second.rows)) < 100
    scores = study.table("folds").pivot(index=["repeat", "fold"], columns="method", values="micro_f1")
    gaps = scores.refine - scores.ecc
    t = gaps.mean() / np.sqrt(gaps.var() * (1 / 6 + 1 / 2))
    row = study.table("ttests").query("metric == 'micro_f1' and method == 'refine' and opponent == 'ecc'")
    assert row.p.item() == row.p_corrected.item() == pytest.approx(2 * stats.t.sf(abs(t), 5))
    bayes = study.table("bayes").query("metric == 'micro_f1' and method == 'refine' and opponent == 'ecc'")
    assert bayes.p_better.item() == pytest.approx(stats.t.cdf(t * (1 - 0.01 / gaps.mean()), 5))


def test_variants_are_searched_and_enter_no_ranking(study):
    variants = study.table("variants")
    assert set(variants.method) == {"refine"} and len(set(study.table("ranks").method)) == 5
    assert variants.variant.unique().tolist() == [
        "no refinement",
        *(f"module__width={n}" for n in (4, 16, 64)),
    ]
    assert variants.params.str.contains("module__dropout").all()
    # The default width is among those swept, and so must give the method's own scores.
    same = variants.query("variant == 'module__width=64'").average_precision
    assert same.tolist() == study.table("folds").query("method == 'refine'").average_precision.tolist()
    assert len(
        load_predictions(study.folder / "results/study", "synthetic-dense", "refine/no refinement").rows
    )


def test_the_report_is_about_the_control_and_its_latex_compiles(study):
    results = study.folder / "results" / "study"
    page, table = (results / "report.html").read_text(), (results / "tables" / "micro_f1.md").read_text()
    page = re.sub(r'"data:[^"]*"', "", page)
    assert "paper" not in page.lower() and "Better / tied / worse" in table
    assert "<math>" in re.findall(r'<p class="answer">.*', page)[0]
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    parts = [rf"\input{{tables/{path.name}}}" for path in results.glob("tables/*.tex")]
    parts.append(r"\includegraphics[width=\linewidth]{figures/sweep_refine_module_width.pdf}")
    head = r"\documentclass{article}\usepackage{booktabs,graphicx,amsmath,amssymb}\begin{document}"
    (results / "paper.tex").write_text("\\clearpage\n".join([head, *parts, r"\end{document}"]))
    subprocess.run(
        ["pdflatex", "-halt-on-error", "paper"], cwd=results, input=b"", capture_output=True, check=True
    )


def test_edits_redo_only_what_they_touch(study):
    before = study.table("folds").set_index(["method", "repeat", "fold"])
    theirs = study.folder / "theirs/synthetic-dense/repeat-1-fold-2.csv"
    pd.read_csv(theirs)[:166].to_csv(theirs, index=False)
    study.config["metrics"] += ["ndcg_at_2"]
    study.config["decide_for"] = "macro_f1"
    assert study.trained_by() == {("synthetic-dense", "outside")}
    rebuild(study.folder / "results/study", "tables")
    after = study.table("folds").set_index(["method", "repeat", "fold"])
    assert after.index[after.threshold_rule == "half"].tolist() == [("outside", 1, 2)]
    assert "Cut at 0.5" in (study.folder / "results/study/tables/micro_f1.md").read_text()
    assert after.average_precision.equals(before.average_precision) and after.ndcg_at_2.notna().all()
    verified = study.ncem("verify", "results/study", "--sample", "3")
    assert "3 agree, 0 disagree, 1 skipped" in verified
    assert any(line.startswith("outside on") and ": skipped: " in line for line in verified.splitlines())
