"""The files that name the release agree."""

import re
import tomllib

import yaml
from project import ROOT

import ncem_bench


def test_the_package_the_citation_and_the_changelog_have_one_version():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text(encoding="utf-8"))
    releases = re.findall(r"^## ([\d.]+)$", (ROOT / "CHANGELOG.md").read_text(encoding="utf-8"), re.MULTILINE)
    assert project["version"] == ncem_bench.__version__
    assert citation["version"] == ncem_bench.__version__
    assert releases[0] == ncem_bench.__version__
