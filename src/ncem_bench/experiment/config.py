"""Merge a user's config over the defaults, and check the result before any job starts."""

import copy
import re
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator, ValidationError
from jsonschema.exceptions import best_match

from ncem_bench.errors import InputError, suggest
from ncem_bench.experiment.variants import with_variants
from ncem_bench.experiment.yaml_file import read_yaml
from ncem_bench.files import REFERENCES
from ncem_bench.metrics.registry import is_built_in, metric_named
from ncem_bench.report.provenance import estimator_paths

Config = dict[str, Any]

_DEFAULT_FILES = ("config.yaml", "datasets.yaml", "methods.yaml")
_RESERVED_NAMES = ("reference", "fits")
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
# A metric's name is also that of its column in folds.csv and of its table.
_TAKEN_COLUMNS = {
    *("dataset", "method", "variant", "fold", "repeat", "threshold", "threshold_rule", "params", "fit_key"),
    *(
        "decide_for",
        "fit_seconds",
        "fit_cpu_seconds",
        "predict_seconds",
        "peak_mb",
        "unranked_rows",
        "test_rows",
    ),
    *(
        "train_rows",
        "dropped_rows",
        "ranks",
        "datasets",
        "audit",
        "friedman",
        "settings",
        "conditional",
        "bayes",
    ),
}
# What stands in place of an estimator, and the keys that may go with it.
_UNTRAINED_KEYS = {"scores": ("title",), "blend": ("title", "tune_for", "revision")}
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
    _check_schema(config, root / "workflow" / "schemas")
    _check_names(config)
    _check_metrics(config)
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


def _check_schema(config: Config, folder: Path) -> None:
    schema = read_yaml(folder / "config.schema.yaml")
    schema["properties"]["dataset_definitions"]["additionalProperties"] = read_yaml(
        folder / "dataset.schema.yaml"
    )
    errors = list(Draft202012Validator(schema).iter_errors(config))
    # A misspelt key also shows as a missing one, but only the misspelling points to the cure.
    error = best_match([error for error in errors if error.validator == "additionalProperties"] or errors)
    if error:
        raise InputError(_explain(error))


def _explain(error: ValidationError) -> str:
    place = ".".join(str(part) for part in error.absolute_path if isinstance(part, str))
    schema: Any = error.schema
    if error.validator == "additionalProperties":
        valid = schema.get("properties", {})
        unknown = next(key for key in error.instance if key not in valid)  # type: ignore[union-attr]
        return f"Config: unknown key '{unknown}'{f' in {place}' if place else ''}. {suggest(unknown, valid)}"
    if error.validator == "enum":
        return f"Config: {place} cannot be '{error.instance}'. {suggest(error.instance, map(str, schema['enum']))}"
    about = " ".join(schema.get("description", "").split())
    return f"Config: {place or 'top level'}: {error.message}. {about}".rstrip()


def _check_choice(what: str, name: str, choices: Any) -> None:
    if name not in choices:
        raise InputError(f"Config: unknown {what} '{name}'. {suggest(name, choices)}")


def _check_names(config: Config) -> None:
    name, methods = config["name"], config["method_definitions"]
    if name.lower() in _RESERVED_NAMES:
        raise InputError(
            f"Config: the name '{name}' is reserved for results/{name.lower()}/. Choose another."
        )
    if "control" in config:
        _check_choice("control", config["control"], config["methods"])
    for method in [*config.get("ablations", {}), *config.get("sweeps", {})]:
        _check_choice("method to vary", method, config["methods"])
    for dataset in [*config["datasets"], *config.get("development_datasets", [])]:
        _check_choice("data set", dataset, config["dataset_definitions"])
        share = config["dataset_definitions"][dataset].get("top_features")
        if isinstance(share, float) and share > 1:
            raise InputError(
                f"Config: top_features of '{dataset}' is {share}. Give a share up to 1.0, or a whole count."
            )
    for method in [*config["methods"], *config.get("side_claims", {})]:
        _check_method(methods, method)
        if method not in config["methods"] and "settings_from" not in methods[method]:
            raise InputError(
                f"Config: the side claim '{method}' needs `settings_from`, to name the method that it varies."
            )
    for datasets in config.get("side_claims", {}).values():
        for dataset in [] if datasets == "all" else datasets:
            _check_choice("data set", dataset, config["dataset_definitions"])


def _check_method(methods: Config, name: str, within: tuple[str, ...] = ()) -> None:
    _check_choice("method", name, methods)
    if name in within:
        raise InputError(f"Config: the blend '{name}' is among its own members. Remove it from them.")
    definition = methods[name]
    if base := definition.get("settings_from"):
        _check_choice("method", base, [other for other in methods if "settings_from" not in methods[other]])
    sources = [key for key in _UNTRAINED_KEYS if key in definition]
    if not sources and "estimator" not in methods[base or name]:
        raise InputError(f"Config: method '{base or name}' needs `estimator`, the import path of its class.")
    if sources and (idle := definition.keys() - {sources[0], *_UNTRAINED_KEYS[sources[0]]}):
        raise InputError(
            f"Config: method '{name}' has `{sources[0]}`, so it trains nothing. Remove `{min(idle)}`."
        )
    for member in definition.get("blend", []):
        _check_method(methods, member, (*within, name))


def _check_metrics(config: Config) -> None:
    definitions = config.get("metric_definitions", {})
    for name in definitions:
        if is_built_in(name) or name in _TAKEN_COLUMNS or not name.isidentifier() or not name.isascii():
            raise InputError(
                f"Config: a metric cannot be called '{name}'. Choose a word of letters, digits and underscores "
                "that no built-in metric, table or column has, and put any other wording under `title`."
            )
    tuned = [method.get("tune_for", config["tune_for"]) for method in config["method_definitions"].values()]
    for name in [*config["metrics"], *tuned, *(config["rope"] if isinstance(config["rope"], dict) else [])]:
        try:
            metric_named(name, definitions)
        except InputError as error:
            raise InputError(f"Config: {error}") from None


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
