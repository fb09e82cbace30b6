import base64
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from report.synthetic import AWKWARD_NAMES, edit_table, write_experiment

from ncem_bench.experiment.scoring.reporting import rebuild
from ncem_bench.report.compare import load_comparison
from ncem_bench.report.cost import frontier
from ncem_bench.report.figures.critical_difference import indistinguishable_groups
from ncem_bench.report.findings import findings

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


class Page(HTMLParser):
    def __init__(self, folder):
        super().__init__()
        self.tags, self.text = [], []
        rebuild(folder, "page")
        self.feed((folder / "report.html").read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text.append(data)

    def values(self, attribute, tag=None):
        return [found[attribute] for name, found in self.tags if attribute in found and tag in (None, name)]


def test_names_stay_text_on_the_page_and_in_its_figures(tmp_path):
    settings = {"name": "<script>", "metrics": ["coverage"], "only_folds": [0, 1]}
    page = Page(write_experiment(tmp_path, AWKWARD_NAMES[:2], AWKWARD_NAMES, **settings))
    assert not {"script", "c"} & {tag for tag, _ in page.tags}
    assert {"<script>", *AWKWARD_NAMES} <= set(page.text)
    assert len(page.values("src")) == 1
    for uri in page.values("src"):
        drawn = "".join(ElementTree.fromstring(base64.b64decode(uri.partition(",")[2])).itertext())
        assert all(name in drawn for name in (*AWKWARD_NAMES, "Partial run: 2 of 10 folds."))


def test_a_full_page_has_every_section_and_needs_no_network(tmp_path):
    page = Page(write_experiment(tmp_path, ["scene"], ["ecc", "ncem"], extras=True, metrics=["coverage"]))
    assert page.values("id", "section") == [
        *("summary", "leaderboard", "ranks", "scores", "wins", "across", "replication", "conditional"),
        *("side_claims", "settings", "datasets", "provenance"),
    ]
    for link in (*page.values("src"), *page.values("href")):
        assert link.startswith("data:") or link.removeprefix("#") in page.values("id")
    assert not re.search(r"url\(|@import", "".join(page.text))


def test_sections_without_data_are_left_out(tmp_path):
    page = Page(write_experiment(tmp_path, ["d"], ["kernel-ridge"], only_folds=[0], metrics=["brier"]))
    assert page.values("id", "section") == [
        "summary",
        "leaderboard",
        "ranks",
        "scores",
        "settings",
        "datasets",
        "provenance",
    ]


def test_the_frontier_holds_the_methods_that_no_cheaper_one_matches():
    rng = np.random.default_rng(0)
    for _ in range(20):
        seconds = pd.Series(rng.permutation(9) + 1.0, index=list("abcdefghi"))
        gains = pd.Series(rng.integers(5, size=9), index=list("bcdefghij"))
        both = sorted("bcdefghi", key=seconds.get)
        expected = [name for place, name in enumerate(both) if (gains[both[:place]] < gains[name]).all()]
        assert frontier(seconds, gains) == expected


def test_bars_join_the_longest_runs_within_the_critical_difference():
    assert indistinguishable_groups([1.0, 1.5, 2.4, 2.6, 5.0], 1.2) == [(0, 1), (1, 3)]
    assert indistinguishable_groups([1.0, 3.0], 1.2) == []


@pytest.mark.parametrize(
    ("datasets", "losses", "leader", "verdict"),
    [
        (12, (0.3, 0.1, 0.2), "m2", "Significantly ahead of all"),
        # One rank apart is within Nemenyi's 1.17 for eight data sets; Wilcoxon gives 3 * 2 / 2**8.
        (8, (0.3, 0.1, 0.2), "m2", "Ahead of all by 1 of 2 tests"),
        (5, (0.3, 0.1, 0.2), "m2", "Not significantly ahead of all"),
        (3, (0.3, 0.1, 0.2), "m2", "Too few data sets to test the lead"),
        (12, (0.1, 0.1, 0.2), "m1, m2", "Shared first place"),
    ],
)
def test_the_summary_claims_no_more_than_the_tests_show(tmp_path, datasets, losses, leader, verdict):
    write_experiment(tmp_path, [f"d{index}" for index in range(datasets)], metrics=["coverage"], folds=2)
    by_method = dict(zip(("m1", "m2", "m3"), losses, strict=True))
    edit_table(tmp_path / "folds.csv", lambda table: table.assign(coverage=table["method"].map(by_method)))
    (finding,) = findings(load_comparison(tmp_path))
    assert (finding.leader, finding.verdict) == (leader, verdict)
    assert finding.significant == verdict.startswith("Significantly")
