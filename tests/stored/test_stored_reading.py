"""Models from before the schema was stored read new files as they did. Release 2 wrote the files of reading-v2."""

from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from ncem_bench import load_model, save_model
from ncem_bench.cli import main

THEN = Path(__file__).parent / "reading-v2"


@pytest.mark.parametrize("saved_again", [False, True])
def test_a_version_2_model_predicts_and_scores_as_it_did(tmp_path, capsys, saved_again):
    model, output = THEN / "model.ncem", tmp_path / "out.csv"
    if saved_again:
        save_model(load_model(model), model := tmp_path / "model.ncem")
    words = [str(model), str(THEN / "new.csv"), "-o", str(output)]
    assert main(["predict", *words, "--tags"]) == 0
    assert_frame_equal(pd.read_csv(output), pd.read_csv(THEN / "predicted.csv"), atol=1e-5)
    assert main(["evaluate", *words]) == 0
    assert "no record of its training rows" in capsys.readouterr().out
    now, then = (pd.read_csv(path, index_col="metric") for path in (output, THEN / "quality.csv"))
    assert_frame_equal(now.loc[then.index], then, atol=1e-5)


def test_a_version_1_model_still_finds_its_columns(tmp_path):
    model = load_model(THEN.parent / "br-logistic-v1.ncem")
    row = {each["name"]: each.get("categories", [1.5])[0] for each in model.schema.columns}
    pd.DataFrame([row | {"sky": -1}]).to_csv(tmp_path / "new.csv", index=False)
    (rows,) = model.read(tmp_path / "new.csv")
    assert model.predict(rows.inputs).shape == (1, 2) and rows.known[0, 1] == 0
