"""What is committed under results/reference/, and what the manual quotes of it, follows from its per-fold files."""

import re
import runpy
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from ncem_bench.results.files import read_table

ROOT = Path(__file__).parents[3]
REFERENCES = sorted(path.parent for path in ROOT.glob("results/reference/[!.]*/folds.csv"))
QUOTE = runpy.run_path(str(ROOT / "docs/quote.py"))
STALE = "is out of date: run `make reference`"


@pytest.mark.parametrize("reference", REFERENCES, ids=lambda path: path.name)
@pytest.mark.parametrize("name", ["summary", "ranks"])
def test_derived_files_agree_with_the_folds(reference, name):
    rebuilt = QUOTE["report"](reference.name).csv_files[name]
    committed = read_table(reference / f"{name}.csv")[rebuilt.columns]
    committed, rebuilt = (table.mask(table == "") for table in (committed, rebuilt))
    pd.testing.assert_frame_equal(committed, rebuilt, check_dtype=False, rtol=1e-7, obj=f"{name}.csv {STALE}")


@pytest.mark.parametrize("reference", REFERENCES, ids=lambda path: path.name)
def test_the_chance_predictor_was_scored_on_the_methods_folds(reference):
    rows, folds = read_table(reference / "chance.csv"), read_table(reference / "folds.csv")
    if "condition" in rows:
        rows = rows[rows["condition"] == ""]
    columns = [name for name in ("dataset", "repeat", "fold", "test_rows", "unranked_rows") if name in folds]
    assert set(rows[columns].itertuples(index=False)) == set(folds[columns].itertuples(index=False))


def test_the_methods_that_the_readme_recommends_lead_the_field():
    ranking = QUOTE["report"]("field").comparison.ranking("average_precision")
    assert list(ranking.index[:2]) == ["blend", "ncem-exact"]
    assert len(ranking) == 16


def test_a_figure_that_has_drifted_is_corrected():
    cells = read_table(ROOT / "results/reference/paper/folds.csv").query(
        "method == 'lift' and dataset == 'yeast'"
    )
    page = "It is <!-- mean paper coverage lift yeast -->{}<!-- end -->."
    assert QUOTE["with_current_figures"](page.format("0.1")) == page.format(f"{cells.coverage.mean():.3f}")


def test_a_wheel_holds_the_references_and_finds_them_outside_a_clone(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert not [
            name for name in wheel.namelist() if "/reference/" in name and name.endswith((".html", ".tex"))
        ]
        wheel.extractall(tmp_path / "site")
    shutil.copy(ROOT / "examples/join.yaml", tmp_path)
    command = [sys.executable, "-m", "ncem_bench.cli", "run", "join.yaml", "--dry-run", "--cores", "1"]
    environment = {"PYTHONPATH": str(tmp_path / "site"), "HOME": str(tmp_path)}
    run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True)
    jobs = int(re.findall(r"^train_folds +(\d+)", run.stdout, re.MULTILINE)[0])
    assert jobs == len(read_table(ROOT / "results/reference/field/datasets.csv")), "one for each data set"
