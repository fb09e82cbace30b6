"""`ncem evaluate` leaves out the rows that the model was trained on."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score


def test_seen_rows_are_left_out_whatever_the_file(make_table, ncem):
    table, new = make_table(), make_table(30, 1)
    ncem.train(table)
    expected = f1_score(new[["sea", "sky"]], ncem.predict(new)[["sea", "sky"]], average="micro")
    mixed = pd.concat([table[:25].assign(sea=0), new]).sample(frac=1, random_state=0).iloc[:, ::-1]
    mixed.astype("float32").to_parquet("other.parquet", index=False)
    for source in (mixed, "other.parquet"):
        found = ncem.evaluate(source)
        assert found["micro_f1"] == pytest.approx(expected)
        assert (found["rows"], found["seen_rows_left_out"]) == (30, 25) and "25 of the file's 55" in ncem.said
    assert ncem.evaluate(mixed, "--include-seen")["rows"] == 55


def test_a_test_file_that_was_trained_on_is_refused(make_table, ncem):
    make_table().to_csv("a.csv", index=False)
    make_table(30, 1).to_csv("b.csv", index=False)
    Path("mine.yaml").write_text(
        "{name: mine, datasets: [mine], methods: [br-logistic],"
        " dataset_definitions: {mine: {path: a.csv, test_path: b.csv, labels: [sea, sky]}}}"
    )
    ncem("train", "--config", "mine.yaml", "-o", "model")
    ncem.evaluate("b.csv", code=2)
    assert "--include-seen" in ncem.said and not Path("quality.csv").exists()
    ncem("train", "--config", "mine.yaml", "-o", "model", "--keep-split")
    assert ncem.evaluate("b.csv")["rows"] == 30


def test_chance_matches_are_scored_but_a_file_full_of_them_is_the_training_file(make_table, ncem):
    def coarse(seed):
        table = make_table(200, seed)
        return table[["sea", "sky"]].assign(a=table.a.round(2), b=np.where(table.b > 0, "up", "down"))

    ncem.train(coarse(0))
    assert ncem.evaluate(coarse(1))["rows"] == 200 and "chance" in ncem.said
    ncem.evaluate(coarse(0)[::2], code=2)
    assert "trained on every" in ncem.said
