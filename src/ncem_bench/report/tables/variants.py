"""Ablations and sweeps: each variant beside the method that it varies."""

from collections.abc import Iterator

from ncem_bench.report.markup import MISSING, Row, Table, file_stems
from ncem_bench.report.paired import judge, record
from ncem_bench.report.results import Results
from ncem_bench.report.tables.scores import marks_note, mean_cell, spread_note


def grouped_variants(results: Results, swept: bool) -> dict[tuple[str, str], list[str]]:
    """The variants of each ablation or of each sweep, by their method and the swept parameter."""
    groups: dict[tuple[str, str], list[str]] = {}
    for name, varies in results.own_variants.items():
        if ("param" in varies) == swept:
            groups.setdefault((varies["method"], varies.get("param", "")), []).append(name)
    return groups


def tables(results: Results) -> Iterator[Table]:
    for kind, swept in (("ablation", False), ("sweep", True)):
        groups = grouped_variants(results, swept)
        stems = file_stems(kind, map(" ".join, groups))
        for (method, param), variants in groups.items():
            title = f"{results.title(method)}: {f'sweep of {param}' if swept else 'ablation'}"
            yield _table(results, stems[f"{method} {param}"], title, method, variants, swept)


def _table(results: Results, stem: str, title: str, method: str, variants: list[str], folded: bool) -> Table:
    rows: list[Row] = []
    for name in results.metrics:
        metric = results.metric(name)
        whole = [mean_cell(metric, results.per_fold(name, dataset, method)) for dataset in results.datasets]
        rows.append([metric.title, results.title(method), *whole, ""])
        for variant in variants:
            outcomes = [
                judge(results, name, dataset, variant, method, corrected=True) for dataset in results.datasets
            ]
            cells = [
                mean_cell(metric, results.per_fold(name, dataset, variant), outcome)
                for dataset, outcome in zip(results.datasets, outcomes, strict=True)
            ]
            rows.append(["", results.own_variants[variant]["variant"], *cells, record(outcomes) or MISSING])
    inheriting = [
        results.own_variants[name]["variant"]
        for name in variants
        if "settings_from" in results.definition(name)
    ]
    notes = [
        spread_note(results),
        marks_note(results, results.title(method)),
        "A variant has its own search, with its values fixed." * (len(inheriting) < len(variants)),
        f"These keep the hyper-parameters chosen for the full method, which may favour it: {', '.join(inheriting)}."
        * bool(inheriting),
    ]
    header = ["Metric", "Variant", *results.datasets, "Better / tied / worse"]
    return Table(stem, title, header, rows, notes, text_columns=2, supplementary=folded)
