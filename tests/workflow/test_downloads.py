"""What a run does about a download that fails, or that is not the data."""

import pandas as pd
import pytest
from project import Project

from ncem_bench.errors import InputError


@pytest.fixture
def project(tmp_path, server, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    definitions = {name: {"url": f"{server.url}/{name}.csv", "labels": {"last": 3}} for name in "ab"}
    return Project(tmp_path, folds=2, datasets=["a", "b"], dataset_definitions=definitions)


def test_a_404_on_the_first_data_set_stops_no_other(project, server):
    server.replies["/b.csv"] = [(project.folder / "my data.csv").read_bytes()]
    assert "HTTP 404" in project.workflow("evaluate", code=1)
    assert project.table("status").groupby("dataset").status.first().to_dict() == {"a": "failed", "b": "done"}
    assert server.requested.count("/b.csv") == 1


def test_a_file_without_a_checksum_is_fetched_again_if_it_is_unreadable_or_forced(project, server):
    project.config["datasets"] = ["a"]
    table = pd.read_csv(project.folder / "my data.csv")
    whole, half = (rows.to_csv(index=False).encode() for rows in (table, table[:45]))
    server.replies["/a.csv"] = [b"Too many requests. Try again later.\n", whole, half]
    with pytest.raises(InputError, match="No data set could be read"):
        project.run(fails=True)
    for _ in range(2):
        project.run()
        assert project.table("datasets").instances.item() == 90
    project.workflow("evaluate", "--forceall")
    assert project.table("datasets").instances.item() == 45
    assert project.table("folds").test_rows.sum() == 45
    assert len(server.requested) == 3
