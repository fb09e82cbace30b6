"""Reports that several modules read, each built once."""

import pytest
from report.synthetic import write_leaderboard, write_study

from ncem_bench.experiment.scoring.reporting import rebuild
from ncem_bench.report.figures import rendering


@pytest.fixture(scope="session")
def leaderboard(tmp_path_factory):
    folder = write_leaderboard(tmp_path_factory.mktemp("leaderboard"))
    rebuild(folder, "tables", "figures", "page")
    return folder


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    folder = write_study(tmp_path_factory.mktemp("study"))
    rebuild(folder)
    return folder


@pytest.fixture
def drawn(monkeypatch):
    """The names of the charts that were rendered. Drawing is slow, so for a test that needs no image none is made."""
    names = []

    def render(chart, *_):
        names.append(chart.name)
        return dict.fromkeys(["png", "pdf", "svg"], chart.name.encode())

    monkeypatch.setattr(rendering, "render", render)
    return names
