"""The experiment's figures, as PNG and PDF files."""

from pathlib import Path

from ncem_bench.files import atomic_path
from ncem_bench.report.compare import Comparison, load_comparison
from ncem_bench.report.figures import before_and_after, critical_difference, replication, scores
from ncem_bench.report.figures.style import Chart, render
from ncem_bench.report.files import remove_other_files

_FORMATS = ("png", "pdf")
_TOPICS = {
    "ranks": critical_difference.charts,
    "spread": scores.spread_charts,
    "time": scores.time_charts,
    "replication": replication.charts,
    "conditional": before_and_after.conditional_charts,
    "side_claims": before_and_after.pretraining_charts,
}


def build_charts(comparison: Comparison) -> dict[str, list[Chart]]:
    """Return, by topic, every chart that the results have data for."""
    return {topic: list(build(comparison)) for topic, build in _TOPICS.items()}


def write_figures(folder: Path) -> None:
    """Write `folder`/figures, and delete the figures there that these results no longer have."""
    comparison = load_comparison(folder)
    target = folder / "figures"
    target.mkdir(exist_ok=True)
    written = []
    for charts in build_charts(comparison).values():
        for chart in charts:
            for extension, image in render(chart, _FORMATS, comparison.results.caution).items():
                written.append(f"{chart.name}.{extension}")
                with atomic_path(target / written[-1]) as partial:
                    partial.write_bytes(image)
    remove_other_files(target, written, [f".{extension}" for extension in _FORMATS])
