"""report.html: one page that holds everything and needs no network."""

import base64
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from ncem_bench.files import write_text
from ncem_bench.report.compare import load_comparison
from ncem_bench.report.figures import build_charts
from ncem_bench.report.figures.compact_svg import compact_svg
from ncem_bench.report.figures.style import Chart, render
from ncem_bench.report.findings import findings, replication_sentence
from ncem_bench.report.markup import Table, as_cell, counted
from ncem_bench.report.results import Results
from ncem_bench.report.tables import build_tables

# Topic, heading and introduction, in the page's order.
_SECTIONS = (
    ("ranks", "Ranks", "Methods are ranked on each data set by their mean, and the ranks are averaged."),
    ("scores", "Scores", "Every method is scored on the same test folds."),
    ("wins", "Wins and losses", "Paired tests within each data set, counted over the data sets."),
    ("across", "Across data sets", "Tests that take each data set as one observation."),
    ("replication", "Replication", "This run against the figures printed in the paper."),
    ("conditional", "Known labels", "Can a model infer some labels of a row from the others?"),
    ("side_claims", "Side claims", "Variants that change one thing about a method. They enter no ranking."),
    ("spread", "Spread", "How much of a difference is the luck of the fold?"),
    ("time", "Time", "What the scores cost."),
    ("settings", "Settings", "What each search chose, on validation rows inside the training fold."),
    ("datasets", "Data", "The data sets as the methods saw them."),
)
# These have a tall figure for each metric; only the first is unfolded.
_FOLDED_AFTER_FIRST = ("spread",)


@dataclass(frozen=True)
class _Image:
    chart: Chart
    uri: str
    folded: bool


@dataclass(frozen=True)
class _Section:
    topic: str
    heading: str
    introduction: str
    tables: list[Table]
    images: list[_Image]


def write_page(folder: Path) -> None:
    """Write `folder`/report.html. It draws its own figures, so it never shows those of an earlier run."""
    comparison = load_comparison(folder)
    results = comparison.results
    tables, charts = build_tables(comparison), build_charts(comparison)
    sections = []
    for topic, heading, introduction in _SECTIONS:
        images = [
            _Image(chart, _data_uri(chart, results), folded=index > 0 and topic in _FOLDED_AFTER_FIRST)
            for index, chart in enumerate(charts.get(topic, []))
        ]
        if images or tables.get(topic):
            sections.append(_Section(topic, heading, introduction, tables.get(topic, []), images))

    environment = Environment(
        loader=PackageLoader("ncem_bench.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(cell=as_cell, counted=counted)
    page = environment.get_template("report.html").render(
        results=results,
        findings=findings(comparison),
        replication=replication_sentence(comparison),
        sections=sections,
        runs=_distinct_runs(results),
        provenance=json.dumps(results.provenance, indent=2, ensure_ascii=False),
    )
    write_text(folder / "report.html", page)


def _data_uri(chart: Chart, results: Results) -> str:
    image = compact_svg(render(chart, ["svg"], results.caution)["svg"].decode()).encode()
    return f"data:image/svg+xml;base64,{base64.b64encode(image).decode()}"


def _distinct_runs(results: Results) -> list[dict[str, Any]]:
    """Group what was trained by machine and package versions."""
    grouped: dict[str, dict[str, Any]] = {}
    for dataset, method in results.pairs:
        origin = results.origin(dataset, method)
        setup = {"hardware": origin["hardware"], "versions": results.runs[dataset]["versions"]}
        run = grouped.setdefault(json.dumps(setup, sort_keys=True), {**setup, "dates": set(), "trained": {}})
        run["dates"].add(str(origin["created"]))
        run["trained"].setdefault(dataset, []).append(results.title(method))
    for run in grouped.values():
        datasets_of: dict[str, list[str]] = {}
        for dataset, methods in run["trained"].items():
            datasets_of.setdefault(", ".join(methods), []).append(dataset)
        run["trained"] = datasets_of
        run["dates"] = list(dict.fromkeys([min(run["dates"]), max(run["dates"])]))
    return list(grouped.values())
