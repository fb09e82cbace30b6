"""Where the workflow, the shipped experiments and the references are."""

from pathlib import Path

from ncem_bench.errors import InputError, suggest
from ncem_bench.files import REFERENCES
from ncem_bench.own_code import PACKAGE

# The folder with the Snakefile: inside the package when installed from a wheel, and otherwise the checkout.
ROOT = PACKAGE / "_workflow" if (PACKAGE / "_workflow").is_dir() else PACKAGE.parents[1]
DEFAULT_FILES = ("config.yaml", "datasets.yaml", "methods.yaml")


def result_folder(folder: str | Path) -> Path:
    """The references come with the package, so their paths in a clone also work outside one."""
    path = Path(folder)
    return ROOT / path if not path.exists() and path.parent == REFERENCES and (ROOT / path).is_dir() else path


def experiment_file(experiment: str) -> Path | None:
    """The config file of a shipped experiment or of the user's. The paper's is the default, and needs none."""
    shipped = {path.stem: path for path in (ROOT / "config").glob("*.yaml") if path.name not in DEFAULT_FILES}
    if experiment == "paper" or experiment in shipped:
        return shipped.get(experiment)
    if not Path(experiment).is_file():
        choices = ["paper", *shipped, *(path.name for path in Path().glob("*.y*ml"))]
        raise InputError(
            f"'{experiment}' is neither a file nor an experiment. {suggest(experiment, choices)}"
        )
    return Path(experiment)
