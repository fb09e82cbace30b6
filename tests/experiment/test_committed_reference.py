"""What is committed under results/reference/ must follow from its per-fold files."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

from ncem_bench.experiment.plan import DERIVED_TABLES
from ncem_bench.experiment.reporting import load_report, rebuild
from ncem_bench.report import page
from ncem_bench.report.files import read_table

REFERENCES = sorted(
    path.parent for path in Path(__file__).parents[2].glob("results/reference/[!.]*/folds.csv")
)
NONE_YET = pytest.param(None, marks=pytest.mark.skip(reason="results/reference/ holds no results"))
STALE = "is out of date: run `ncem reference rebuild`"


def texts(folder):
    return {path.name: path.read_text(encoding="utf-8") for path in folder.iterdir()}


def without_images(folder):
    return re.sub(r'src="[^"]*"', "", (folder / "report.html").read_text(encoding="utf-8"))


@pytest.mark.parametrize("reference", REFERENCES or [NONE_YET], ids=lambda path: path and path.name)
def test_derived_files_agree_with_the_folds(reference, tmp_path, monkeypatch):
    copy = shutil.copytree(reference, tmp_path / "copy")
    # An image's bytes vary with matplotlib's version, so images are compared by name only.
    monkeypatch.setattr(page, "render", lambda *arguments: {"svg": b""})
    rebuild(copy, "csv", "tables", "page")

    for name in DERIVED_TABLES:
        committed, rebuilt = (read_table(folder / f"{name}.csv") for folder in (reference, copy))
        pd.testing.assert_frame_equal(committed, rebuilt, rtol=1e-7, atol=1e-12, obj=f"{name}.csv")
    assert texts(reference / "tables") == texts(copy / "tables"), f"tables/ {STALE}"
    page_is_current = without_images(reference) == without_images(copy)
    assert page_is_current, f"report.html {STALE}"
    figures = {f"{chart.name}.{suffix}" for chart in load_report(copy).charts for suffix in ("png", "pdf")}
    assert {path.name for path in (reference / "figures").iterdir()} == figures, f"figures/ {STALE}"
