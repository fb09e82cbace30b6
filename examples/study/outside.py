"""Stands in for a tool in another language: it reads what `ncem export` wrote, and writes scores as CSV."""

from pathlib import Path

import pandas as pd
from sklearn.neighbors import KNeighborsRegressor


def score(train: pd.DataFrame, new: pd.DataFrame, labels: list[str]) -> pd.DataFrame:
    model = KNeighborsRegressor(15, weights="distance").fit(train.drop(columns=labels), train[labels])
    return pd.DataFrame(model.predict(new.drop(columns=labels)), index=new.index, columns=labels)


for folder in Path("exported").iterdir():
    labels = (folder / "labels.txt").read_text(encoding="utf-8").splitlines()
    for (repeat, fold), splits in pd.read_csv(folder / "splits.csv").groupby(["repeat", "fold"]):
        files = folder / f"repeat-{repeat}" / f"fold-{fold}"
        train, test = (pd.read_csv(files / f"{part}.csv", index_col="row") for part in ("train", "test"))
        scores = [score(train, test, labels)]
        # A validation row must be scored by a model that has not seen it.
        for _, inner in splits.groupby("inner_fold"):
            kept, held = (train.loc[inner.row[inner.part == part]] for part in ("train", "validation"))
            scores.append(score(kept, held, labels))
        output = Path("theirs", folder.name, f"repeat-{repeat}-fold-{fold}.csv")
        output.parent.mkdir(parents=True, exist_ok=True)
        pd.concat(scores).to_csv(output)
