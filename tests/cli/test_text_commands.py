"""`ncem inspect`, `train`, `predict` and `evaluate` on a table of text."""

import tracemalloc
from pathlib import Path

import pandas as pd
import pytest
import yaml
from posts import make_posts

from ncem_bench.cli import main
from ncem_bench.data.formats import files as formats
from ncem_bench.data.formats.common import source
from ncem_bench.data.formats.delimited import layout as csv_layout


@pytest.fixture
def posts(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    make_posts(200).to_csv("posts.csv", index=False)
    assert main(["inspect", "posts.csv"]) == 0
    said = capsys.readouterr().out
    Path("posts.yaml").write_text(said[said.index("name: my-posts") :])
    assert main(["train", "--config", "posts.yaml", "--method", "br-logistic", "-o", "model"]) == 0
    return make_posts(60, seed=1)


def predict(name, *words):
    assert main(["predict", "model", name, "-o", "out.csv", *words]) == 0
    return pd.read_csv("out.csv", dtype={"id": str}, keep_default_na=False)


def test_inspect_finds_the_text_the_ids_and_the_tags(posts):
    definition = yaml.safe_load(Path("posts.yaml").read_text())["dataset_definitions"]["my-posts"]
    assert (definition["text"], definition["id_column"], definition["labels"]["column"]) == (
        ["body"],
        "id",
        "tags",
    )


def test_ids_are_written_as_read_unless_they_would_be_run(posts):
    ids = ["007", "1e5", "-12", "NA", "1.50", "'quoted", "=1+1", "@SUM(A1)", "+x"]
    posts[:9].assign(id=ids).to_csv("new.csv", index=False)
    assert predict("new.csv").id.tolist() == [*ids[:6], *(f"'{each}" for each in ids[6:])]


@pytest.mark.parametrize("name", ["new.csv", "new.parquet"])
def test_chunks_change_no_prediction_and_memory_does_not_follow_the_rows(posts, name, monkeypatch):
    def peak(copies):
        table = pd.concat([posts] * copies, ignore_index=True)
        table.to_csv(name, index=False) if name.endswith("csv") else table.to_parquet(name)
        tracemalloc.start()
        assert main(["predict", "model", name, "-o", "out.csv", "--tags"]) == 0
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    peak(1)
    whole = predict(name, "--tags")
    # Every buffer is made smaller than the small file, or memory would grow until it was full.
    monkeypatch.setattr(formats, "_MOST_ROWS_AT_ONCE", 170)
    monkeypatch.setattr(source, "CHUNK_BYTES", 2**13)
    monkeypatch.setattr(csv_layout, "_SAMPLE_CHARACTERS", 2**13)
    # Now and then Python rebuilds its table of interned strings, which would count against one run.
    limit = 1.5 * min(peak(6), peak(6))
    assert peak(60) < limit or peak(60) < limit
    pd.testing.assert_frame_equal(predict(name, "--tags")[-60:].reset_index(drop=True), whole)


def test_a_fault_late_in_a_file_leaves_the_old_output(posts, monkeypatch, capsys):
    Path("out.csv").write_text("kept")
    Path("new.csv").write_text(pd.concat([posts] * 20).to_csv(index=False) + "1,2,3,4\n")
    monkeypatch.setattr(formats, "_MOST_ROWS_AT_ONCE", 100)
    assert main(["predict", "model", "new.csv", "-o", "out.csv"]) == 2
    assert "4 cells" in capsys.readouterr().err and Path("out.csv").read_text() == "kept"


def test_evaluate_needs_labels(posts, capsys):
    for table in (posts.drop(columns="tags"), posts.assign(tags="")):
        table.to_csv("new.csv", index=False)
        assert main(["evaluate", "model", "new.csv", "-o", "quality.csv"]) == 2
        assert "gives no labels" in capsys.readouterr().err
