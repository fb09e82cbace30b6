"""A user edits config/ in a clone and runs plain `snakemake`, however the package was installed."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile

import pytest
import yaml
from forked import run_module
from project import ROOT, write_csv

from ncem_bench.results.files import read_table

MIRROR = os.environ.get("NCEM_MIRROR")
OWN_METHOD = "  mine:\n    estimator: sklearn.linear_model.LogisticRegression\n    per_label: true\n"
OWN_DATA = "  table:\n    path: table.csv\n    labels: {last: 3}\n"


class Clone:
    def __init__(self, folder, package):
        self.folder, self._package = folder, package

    def edit(self, **keys):
        """Change one line for each key, or add one, as in an editor."""
        text = (self.folder / "config/config.yaml").read_text()
        for key, value in keys.items():
            line = f"{key}: {json.dumps(value)}"
            text, found = re.subn(rf"^{key}:.*", line, text, flags=re.MULTILINE)
            text += "" if found else f"{line}\n"
        (self.folder / "config/config.yaml").write_text(text)

    def append(self, name, text):
        with (self.folder / "config" / name).open("a") as file:
            file.write(text)

    def module(self, name, *words, code=0):
        found, output = run_module(name, words, self.folder, {"PYTHONPATH": str(self._package)})
        assert found == code, output
        return output

    def script(self, text):
        (self.folder / "script.py").write_text(text)
        return self.module("script")

    def snakemake(self, *words, code=0):
        return self.module("snakemake", *words, "--cores", "1", code=code)

    def table(self, name):
        return read_table(self.folder / f"results/paper/{name}.csv")


@pytest.fixture(scope="module", params=["editable", "from a wheel"])
def installed(request, tmp_path_factory):
    """A clone, and the folder from which Python imports the package. That is all that an installation changes."""
    folder = tmp_path_factory.mktemp("clone")
    shutil.copy(ROOT / "Snakefile", folder)
    for name in ("workflow", "profiles"):
        shutil.copytree(ROOT / name, folder / name)
    if request.param == "editable":
        shutil.copytree(ROOT / "src", folder / "src")
        return folder, folder / "src"
    site = tmp_path_factory.mktemp("site")
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", site], cwd=ROOT, check=True
    )
    with zipfile.ZipFile(next(site.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    return folder, site


@pytest.fixture
def clone(installed):
    folder, package = installed
    shutil.copytree(ROOT / "config", folder / "config", dirs_exist_ok=True)
    write_csv(folder / "table.csv")
    clone = Clone(folder, package)
    clone.append("datasets.yaml", OWN_DATA)
    clone.append("methods.yaml", OWN_METHOD)
    assert clone.script("import ncem_bench; print(ncem_bench.__file__)").startswith(str(package))
    return clone


def test_every_edit_is_obeyed(clone):
    clone.edit(datasets=["table"], methods=["mine"], folds=2, decide_for="half", seed=3)
    output = clone.snakemake("evaluate")
    assert "Config files: config/datasets.yaml, config/methods.yaml, config/config.yaml\n" in output
    folds = clone.table("folds")
    assert folds[["dataset", "method", "fold"]].to_numpy().tolist() == [
        ["table", "mine", 0],
        ["table", "mine", 1],
    ]
    assert set(folds.decide_for) == {"half"}
    assert set(folds.threshold) == {0.5}
    assert not clone.table("datasets").paper_dataset.any()


@pytest.mark.skipif(not MIRROR, reason="set NCEM_MIRROR to a folder with the Mulan files")
@pytest.mark.parametrize("control", [None, "mine"])
def test_an_added_data_set_gets_tables_and_an_own_control_gets_the_page(clone, control):
    clone.edit(
        datasets=["emotions", "table"], methods=["lift", "mine"] if control else ["lift"], control=control
    )
    clone.edit(metrics=["average_precision"])
    clone.snakemake()
    assert set(clone.table("summary").dataset) == {"emotions", "table"}
    assert set(clone.table("replication").dataset) == {"emotions"}
    assert clone.table("datasets").paper_dataset.tolist() == [True, False]
    is_a_replication = "Replicating" in (clone.folder / "results/paper/report.html").read_text()
    assert is_a_replication == (control is None)


def test_an_added_method_runs_on_the_repaired_sets(clone):
    clone.edit(methods=["lift", "mine"])
    planned = clone.snakemake("--dry-run", "--quiet", "host")
    assert set(re.findall(r"train/(rcv1[\w-]+)/mine/", planned)) == {
        f"rcv1subset{n}-repaired" for n in range(1, 6)
    }


def test_other_experiments_are_left_alone_and_can_name_the_definitions(clone):
    clone.edit(folds=2, methods=["lift", "mine"], control="mine")
    (clone.folder / "own.yaml").write_text("name: own\ndatasets: [table]\nmethods: [mine]\n")
    (clone.folder / "upgraded.yaml").write_text("name: upgraded\nextends: config/config.yaml\n")
    (clone.folder / "nameless.yaml").write_text("alpha: 0.01\n")
    script = """
from ncem_bench.experiment.config.layers import Layers
from ncem_bench.experiment.config.loading import load_config
for name in ("paper", "faithful", "regression", "own.yaml", "upgraded.yaml", "nameless.yaml"):
    config = load_config(Layers.of_experiment(name))
    print(f"{name}: [{config['folds']}, {config.get('control', 'null')}]")
"""
    assert yaml.safe_load(clone.script(script)) == {
        **{name: [10, None] for name in ("paper", "faithful", "regression", "own.yaml")},
        **{name: [2, "mine"] for name in ("upgraded.yaml", "nameless.yaml")},
    }
    clone.append("demo.yaml", "only_folds: [2]\n")
    planned = clone.module("ncem_bench.cli", "run", "demo", "--dry-run", "--quiet", "host")
    assert set(re.findall(r"folds=(\w+)", planned)) == {"2"}
    assert "config/config.yaml" not in planned


def test_config_on_the_command_line_changes_the_default_run(clone):
    clone.edit(datasets=["table"], methods=["mine"], seed=5)
    planned = clone.snakemake("--config", "name=trial", "only_folds=[4]", "--dry-run", "--quiet", "host")
    assert re.findall(r"wildcards: fit=table/mine/\w+, folds=(\w+)", planned) == ["4"]
    assert "results/trial/" in planned
    assert "Error: --config: unknown key 'sead'" in clone.snakemake("--config", "sead=1", code=2)
