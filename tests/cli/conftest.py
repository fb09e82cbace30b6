"""Commands that run in a temporary folder, on a small table whose labels follow its features."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ncem_bench.cli import main


@pytest.fixture
def make_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def make(rows=80, seed=0):
        table = pd.DataFrame(
            np.random.default_rng(seed).normal(size=(rows, 4)).round(4), columns=list("abcd")
        )
        return table.assign(sea=(table.a > 0) * 1, sky=(table.b + table.c > 0) * 1)

    return make


class Commands:
    """`said` is all that the last command printed."""

    def __init__(self, capsys):
        self.capsys, self.said = capsys, ""

    def __call__(self, *words, code=0):
        found = main(list(words))
        self.said = "".join(self.capsys.readouterr())
        assert found == code, self.said
        return self.said

    def train(self, source, *words, labels="sea,sky", **style):
        self(
            "train",
            saved(source, "train.csv", **style),
            "--labels",
            labels,
            "-m",
            "br-logistic",
            "-o",
            "model",
            *words,
        )

    def predict(self, source, *words, **style):
        self("predict", "model", saved(source, "new.csv", **style), "-o", "out.csv", *words)
        return pd.read_csv("out.csv")

    def evaluate(self, source, *words, code=0, **style):
        self("evaluate", "model", saved(source, "new.csv", **style), "-o", "quality.csv", *words, code=code)
        return None if code else pd.read_csv("quality.csv").set_index("metric").value


def saved(source, name, **style):
    """A table is written to the file `name`, and anything else is a file already."""
    if not isinstance(source, pd.DataFrame):
        return source
    Path(name).unlink(missing_ok=True)
    source.to_csv(name, index=False, **style)
    return name


@pytest.fixture
def ncem(capsys):
    return Commands(capsys)
