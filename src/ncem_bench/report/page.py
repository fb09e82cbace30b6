"""report.html: one page that holds everything and needs no network."""

import base64
import json
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from ncem_bench.files import write_text
from ncem_bench.report.contents import Report
from ncem_bench.report.findings import findings
from ncem_bench.report.markup import as_cell, counted
from ncem_bench.report.maths import to_mathml, typeset
from ncem_bench.report.results import Results
from ncem_bench.report.writing import FIGURE_FILES, figure_files


def write_page(report: Report, folder: Path) -> None:
    """Write `folder`/report.html. It takes a figure from figures/ only if that shows the current data."""
    results, figures = report.comparison.results, figure_files(report, folder)
    environment = Environment(
        loader=PackageLoader("ncem_bench.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        cell=as_cell,
        counted=counted,
        base64=lambda chart: base64.b64encode(figures[FIGURE_FILES["svg"].format(chart.name)][0]).decode(),
        typeset=lambda text: Markup(typeset(str(text), results.maths, escape, to_mathml)),
    )
    page = environment.get_template("report.html").render(
        results=results,
        findings=findings(report.comparison),
        sections=[section for section in report.sections if section.tables or section.charts],
        designs=results.by_design(str),
        footer=report.footer,
        runs=_distinct_runs(results),
        provenance=json.dumps(_without_replication(results.provenance), indent=1, ensure_ascii=False),
    )
    write_text(folder / "report.html", page)


def _without_replication(provenance: dict[str, Any]) -> dict[str, Any]:
    """The page of an experiment that has nothing to do with a paper should not speak of one."""
    definitions = {
        name: {key: value for key, value in definition.items() if key != "paper_method"}
        for name, definition in provenance.get("method_definitions", {}).items()
    }
    return provenance | {"method_definitions": definitions}


def _distinct_runs(results: Results) -> list[dict[str, Any]]:
    """Group what was trained by machine and package versions."""
    grouped: dict[str, dict[str, Any]] = {}
    for dataset, method in results.pairs:
        for origin in results.origins(dataset, method):
            run = grouped.setdefault(origin["environment"], {**origin, "dates": set(), "trained": {}})
            run["dates"].add(str(origin["created"]))
            run["trained"].setdefault(dataset, []).append(results.title(method))
    for run in grouped.values():
        datasets_of: dict[str, list[str]] = {}
        for dataset, methods in run["trained"].items():
            datasets_of.setdefault(", ".join(methods), []).append(dataset)
        run["trained"] = datasets_of
        run["dates"] = list(dict.fromkeys([min(run["dates"]), max(run["dates"])]))
    return list(grouped.values())
