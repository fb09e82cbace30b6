"""Each variant against the method whose chosen settings it reuses."""

from collections.abc import Iterator
from typing import NamedTuple

from ncem_bench.report.compare import Comparison
from ncem_bench.report.markup import MISSING, Cell, Row, Table, file_stems, marked, number
from ncem_bench.report.paired import ONE_FOLD, judge, record
from ncem_bench.report.results import Results

_SHARED_SETTINGS = "A variant reuses the hyper-parameters chosen for its base, which may favour the base."


class _Judged(NamedTuple):
    """One metric on one data set: the two means, and the variant's outcome under each t-test."""

    shown: Cell
    plain: str
    corrected: str


def tables(comparison: Comparison) -> Iterator[Table]:
    results = comparison.results
    if not results.variants:
        return
    judged = {
        variant: [
            [_judge(results, variant, dataset, metric) for metric in results.metrics]
            for dataset in datasets_of(results, variant)
        ]
        for variant in results.variants
    }
    yield _overview(results, judged)
    for variant, name in file_stems("variant", results.variants).items():
        yield _against_base(results, variant, name, judged[variant])


def datasets_of(results: Results, variant: str) -> list[str]:
    rows = results.side_claims
    return list(rows.loc[rows["method"] == variant, "dataset"].unique())


def _overview(results: Results, judged: dict[str, list[list[_Judged]]]) -> Table:
    rows: list[Row] = []
    for variant, by_dataset in judged.items():
        cells = [
            Cell(
                _record([cell.plain for cell in column]), f"({_record([cell.corrected for cell in column])})"
            )
            for column in zip(*by_dataset, strict=True)
        ]
        rows.append([results.title(variant), results.title(results.variants[variant]), *cells])
    note = (
        "The number of data sets on which the variant is significantly better / tied / significantly "
        f"worse, by {results.test_wording(False)}. In brackets: by {results.test_wording(True)}."
    )
    notes = [note if results.can_be_tested else f"Withheld: {ONE_FOLD}.", _SHARED_SETTINGS]
    header = ["Variant", "Base", *(results.metric(metric).title for metric in results.metrics)]
    return Table("side_claims", "Variants against their base methods", header, rows, notes, text_columns=2)


def _against_base(results: Results, variant: str, name: str, judged: list[list[_Judged]]) -> Table:
    base = results.title(results.variants[variant])
    rows: list[Row] = [
        [dataset, *(cell.shown for cell in cells)]
        for dataset, cells in zip(datasets_of(results, variant), judged, strict=True)
    ]
    note = (
        f"▲: the variant is significantly better; ▼: significantly worse (by {results.test_wording(False)})."
    )
    notes = [
        f"The variant's mean, with that of {base} on the same folds in brackets.",
        note if results.can_be_tested else f"Tests withheld: {ONE_FOLD}.",
        _SHARED_SETTINGS,
    ]
    header = ["Data set", *(results.metric(metric).title for metric in results.metrics)]
    return Table(name, f"{results.title(variant)} against {base}", header, rows, notes, supplementary=True)


def _judge(results: Results, variant: str, dataset: str, metric: str) -> _Judged:
    pair = variant, results.variants[variant]
    outcomes = [judge(results, metric, dataset, *pair, corrected) for corrected in (False, True)]
    ours, base = (
        number(results.per_fold(metric, dataset, each).mean(), results.metric(metric).digits) for each in pair
    )
    return _Judged(marked(ours, outcomes[0], f"({base})"), *outcomes)


def _record(outcomes: list[str]) -> str:
    return record(outcomes) or MISSING
