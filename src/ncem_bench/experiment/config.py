"""Find an experiment's config, and lay it over the one that it extends."""

import copy
import re
from pathlib import Path
from typing import Any

from ncem_bench.errors import InputError, suggest
from ncem_bench.experiment.config_checks import Config, check_config
from ncem_bench.experiment.variants import with_variants
from ncem_bench.experiment.yaml_file import read_yaml
from ncem_bench.files import REFERENCES
from ncem_bench.report.provenance import estimator_paths

_DEFAULT_FILES = ("config.yaml", "datasets.yaml", "methods.yaml")
# An overlay may set these and still be the paper's experiment.
_SAME_EXPERIMENT = {
    "name",
    "mirror",
    "reuse",
    "folds_per_job",
    "device",
    "metrics",
    "alpha",
    "side_claims",
    "timeout_minutes",
    "control",
    "rope",
    "metric_definitions",
    "development_datasets",
}
# In these lists, "..." stands for the inherited entries.
_EXTENSIBLE_LISTS = ("datasets", "development_datasets", "methods", "metrics", "reuse")
# Under these keys a string such as "1" is a name.
_TEXT_KEYS = {
    "name",
    "extends",
    "datasets",
    "development_datasets",
    "methods",
    "mirror",
    "reuse",
    "side_claims",
    "title",
    "family",
    "credit",
    "settings_from",
}
_TEXT_KEYS |= {
    "path",
    "sha256",
    "ignore",
    "missing",
    "column",
    "separator",
    "matrix",
    "features",
    "text",
    "columns",
    "embedding",
    "label_names",
    "sheet",
    "types",
    "files",
    *(
        "test_path",
        "validation_path",
        "id_column",
        "group_column",
        "fold_column",
        "control",
        "scores",
        "blend",
    ),
}
# The built-in names of release 0.1.0. A user's definition of one of these is always merged with ours.
_FIRST_BUILT_INS = {
    "dataset_definitions": re.compile(
        "scene|emotions|yeast|medical|enron|rcv1subset[1-5]|bibtex|corel5k|corel16k00[1-3]|digits-segments"
        "|synthetic-(sparse|dense)"
    ),
    "method_definitions": re.compile(
        "ecc(-votes)?|lead|lift|(crbm|nnet|ncem)(-letter)?|ncem-(exact|no-pretraining|3-layers)|mlp|kernel-ridge"
        "|br-logistic|boomer"
    ),
}
_SOURCES = ("path", "url", "generator", "estimator", "settings_from", "scores", "blend")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def workflow_root() -> Path:
    """The folder with the Snakefile: inside the package when installed from a wheel, else the checkout."""
    package = Path(__file__).parents[1]
    return package / "_workflow" if (package / "_workflow").is_dir() else package.parents[1]


def result_folder(folder: str | Path) -> Path:
    """The references come with the package, so their paths in a clone also work outside one."""
    path = Path(folder)
    if not path.exists() and path.parent == REFERENCES and (workflow_root() / path).is_dir():
        return workflow_root() / path
    return path


def default_config(root: Path) -> Config:
    return _typed(
        {key: value for name in _DEFAULT_FILES for key, value in read_yaml(root / "config" / name).items()}
    )


def load_config(overlay: Config, root: Path | None = None) -> Config:
    """Return the complete, checked config of an experiment."""
    root = root or workflow_root()
    return with_variants(_completed(overlay, root))


def _completed(overlay: Config, root: Path, extended: tuple[str, ...] = ()) -> Config:
    overlay = _typed(overlay)
    inherited = _inherited(overlay.pop("extends", None), root, extended)
    config = merge(_without_replaced(inherited, overlay), overlay)
    for key in (key for key in _EXTENSIBLE_LISTS if isinstance(config.get(key), list)):
        names = config[key]
        kept = [name for name in inherited.get(key, []) if name not in names]
        config[key] = [each for name in names for each in (kept if name == "..." else [name])]
    check_config(config, root)
    _drop_inherited_revisions(config, inherited, overlay.get("method_definitions") or {})
    changed = [
        key
        for key in {**inherited, **config}
        if config.get(key) != inherited.get(key) and key not in _SAME_EXPERIMENT
    ]
    if changed and "name" not in overlay:
        raise InputError(
            f"This config changes `{changed[0]}`, so its tables would overwrite those of '{config['name']}'. "
            "Give it a name of its own, such as `name: mine`."
        )
    return config


def _inherited(experiment: Any, root: Path, extended: tuple[str, ...]) -> Config:
    if experiment in extended:
        raise InputError(f"Config: {experiment} extends itself. Remove one `extends`.")
    if not isinstance(experiment, str | None):
        raise InputError("Config: extends takes one experiment or file, as in `extends: field`.")
    try:
        path = experiment_file(experiment or "paper")
    except InputError as error:
        raise InputError(f"Config: extends: {error}") from None
    return _completed(read_yaml(path), root, (*extended, str(experiment))) if path else default_config(root)


def merge(base: Config, overlay: Config, in_params: bool = False) -> Config:
    """Mappings merge, anything else replaces, and null removes.

    Under `params`, a null with nothing to remove is the value None, and `{literal: null}` always is.
    """
    merged = copy.deepcopy(base)
    for key, value in overlay.items():
        if value is None and (key in merged or not in_params):
            merged.pop(key, None)
        elif in_params and isinstance(value, dict) and set(value) == {"literal"}:
            merged[key] = copy.deepcopy(value["literal"])
        elif isinstance(value, dict):
            inherited = merged.get(key)
            merged[key] = merge(
                inherited if isinstance(inherited, dict) else {},
                value,
                in_params or key in ("params", "ablations"),
            )
        else:
            merged[key] = copy.deepcopy(value)
    return merged


def with_params(config: Config, method: str, params: Config) -> Config:
    return merge(config, _typed({"method_definitions": {method: {"params": params}}}))


def _without_replaced(defaults: Config, overlay: Config) -> Config:
    """Configs older than a built-in name may use it for something of their own, which must inherit nothing."""
    kept = dict(defaults)
    for key, first_names in _FIRST_BUILT_INS.items():
        given = overlay[key] if isinstance(overlay.get(key), dict) else {}
        replaced = {
            name
            for name, definition in given.items()
            if not first_names.fullmatch(name)
            and isinstance(definition, dict)
            and any(map(definition.get, _SOURCES))
        }
        kept[key] = {name: definition for name, definition in defaults[key].items() if name not in replaced}
    return kept


def _drop_inherited_revisions(config: Config, defaults: Config, given: Config) -> None:
    """A built-in method's revision vouches for its own estimators, and for none that the user puts in their place."""

    def paths(config: Config, name: str) -> set[str]:
        definitions = config["method_definitions"]
        return set(
            estimator_paths([definitions[name], definitions.get(definitions[name].get("settings_from"))])
        )

    for name in config["method_definitions"].keys() & defaults["method_definitions"].keys():
        if "revision" not in (given.get(name) or {}) and paths(config, name) != paths(defaults, name):
            config["method_definitions"][name].pop("revision", None)


def _typed(value: Any, key: str = "") -> Any:
    """Undo YAML's reading of 1e-3 as text, and `--config`'s reading of all nested values as text."""
    if isinstance(value, dict):
        return {str(name): item if name == "types" else _typed(item, name) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_typed(item, key) for item in value]
    if key in ("name", "datasets", "methods", "side_claims", "control", "blend") and type(value) is int:
        return str(value)
    if not isinstance(value, str) or key in _TEXT_KEYS or key == "labels":
        return value
    if _NUMBER.fullmatch(value):
        return int(value) if value.lstrip("+-").isdigit() else float(value)
    return {"true": True, "false": False, "null": None}.get(value.lower(), value)


def experiment_file(experiment: str) -> Path | None:
    """The config file of a shipped experiment or of the user's. The paper's is the default, and needs none."""
    shipped = {
        path.stem: path
        for path in (workflow_root() / "config").glob("*.yaml")
        if path.name not in _DEFAULT_FILES
    }
    if experiment == "paper" or experiment in shipped:
        return shipped.get(experiment)
    if not Path(experiment).is_file():
        choices = ["paper", *shipped, *(path.name for path in Path().glob("*.y*ml"))]
        raise InputError(
            f"'{experiment}' is neither a file nor an experiment. {suggest(experiment, choices)}"
        )
    return Path(experiment)


def load_experiment(experiment: str) -> Config:
    path = experiment_file(experiment)
    return load_config(read_yaml(path) if path else {})
