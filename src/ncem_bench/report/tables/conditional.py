"""What knowing half of a row's labels adds."""

from collections.abc import Iterator

import pandas as pd

from ncem_bench.report.markup import Cell, Row, Table, number
from ncem_bench.report.results import Results
from ncem_bench.stats.significance import TIE_TOLERANCE

_EXPLANATION = (
    "The pooled area under the precision-recall curve on a hidden half of each test row's labels, "
    "without (blind) and with (informed) the other half revealed."
)


def _mean_areas(results: Results) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the blind and the informed means over the folds, each as data sets x methods."""
    means = results.conditional.groupby(["dataset", "method"])[["blind_aupr", "informed_aupr"]].agg(
        lambda folds: folds.mean(skipna=False)
    )
    datasets, methods = (results.conditional[column].unique() for column in ("dataset", "method"))
    return means["blind_aupr"].unstack().loc[datasets, methods], means["informed_aupr"].unstack().loc[
        datasets, methods
    ]


def _rival_note(results: Results) -> str:
    if "mlp" not in set(results.conditional["method"]):
        return ""
    return f"{results.title('mlp')} has no joint model: its informed figure comes from a second stage."


def tables(results: Results) -> Iterator[Table]:
    if results.conditional.empty:
        return
    blind, informed = _mean_areas(results)
    rows: list[Row] = []
    for dataset in blind.index:
        is_best = informed.loc[dataset] >= informed.loc[dataset].max() - TIE_TOLERANCE
        areas = zip(blind.loc[dataset], informed.loc[dataset], is_best, strict=True)
        rows.append(
            [
                dataset,
                *(Cell(f"{number(before)} → {number(after)}", bold=best) for before, after, best in areas),
            ]
        )
    footer = ["Mean gain", *(number(gain, sign="+") for gain in (informed - blind).mean(skipna=False))]
    notes = [
        f"{_EXPLANATION} The figures are means, and the best informed figure is in bold.",
        _rival_note(results),
    ]
    header = ["Data set", *map(results.title, blind.columns)]
    yield Table(
        "conditional", "Known labels: blind → informed ↑", header, rows, notes, [footer], column_noun="Method"
    )
