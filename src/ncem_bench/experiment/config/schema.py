"""Check a config's keys and the types of their values, by the schemas in workflow/schemas/."""

from functools import cache
from typing import Any

from ncem_bench.errors import ConfigError, suggest
from ncem_bench.experiment.config.checks import Config
from ncem_bench.experiment.config.locations import ROOT
from ncem_bench.experiment.config.yaml_file import read_built_in_yaml


@cache
def _schema() -> Config:
    schema = read_built_in_yaml(ROOT / "workflow/schemas/config.schema.yaml")
    dataset = read_built_in_yaml(ROOT / "workflow/schemas/dataset.schema.yaml")
    schema["properties"]["dataset_definitions"]["additionalProperties"] = dataset
    dataset["properties"]["conditions"] = schema["properties"]["conditions"]
    return schema


def check_schema(config: Config, already_checked: Config) -> None:
    """Definitions that are as in `already_checked` are skipped. The built-in ones would take most of the time."""
    # Jobs import this module, and check nothing.
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match

    unchecked = dict(config)
    for section in ("dataset_definitions", "method_definitions"):
        if isinstance(config.get(section), dict):
            checked = already_checked.get(section, {})
            # True equals 1, and only one of them is a number to the schema.
            unchecked[section] = {
                name: given
                for name, given in config[section].items()
                if repr(given) != repr(checked.get(name))
            }
    errors = list(Draft202012Validator(_schema()).iter_errors(unchecked))
    # A misspelt key also shows as a missing one, but only the misspelling points to the cure.
    error = best_match([error for error in errors if error.validator == "additionalProperties"] or errors)
    if error:
        raise _explained(error)


def _explained(error: Any) -> ConfigError:
    path = tuple(part for part in error.absolute_path if isinstance(part, str))
    place, schema = ".".join(path), error.schema
    if error.validator == "additionalProperties":
        valid = schema.get("properties", {})
        return _unknown_key(next(key for key in error.instance if key not in valid), path, valid)
    if error.validator == "enum":
        hint = suggest(error.instance, map(str, schema["enum"]))
        return ConfigError(f"{place} cannot be '{error.instance}'. {hint}", *path)
    if error.validator == "required":
        path += (next(key for key in error.validator_value if key not in error.instance),)
    about = " ".join(schema.get("description", "").split())
    return ConfigError(f"{place or 'top level'}: {error.message}. {about}".rstrip(), *path)


def _unknown_key(key: str, path: tuple[str, ...], valid: Config) -> ConfigError:
    where = f" in {'.'.join(path)}" if path else ""
    return ConfigError(
        f"unknown key '{key}'{where}. {_missing_space(key) or suggest(key, valid)}", *path, key
    )


def _missing_space(key: str) -> str:
    """Between braces, YAML reads `ignore:x0` as one key that has no value."""
    name, colon, value = key.partition(":")
    return f"Put a space after the colon: `{name}: {value}`." if colon else ""


def check_nulls(overlay: Config, inherited: Config) -> None:
    """A null may remove only a key that the schema knows, or a name that is inherited.

    Merging drops a key whose value is null, so `check_schema` would never see such a slip.
    """
    _check_nulls(overlay, inherited, _schema(), ())


def _check_nulls(given: Config, inherited: Config, schema: Config, path: tuple[str, ...]) -> None:
    known = schema.get("properties", {})
    for key, value in given.items():
        if value is None and key not in known and key not in inherited:
            if known:
                raise _unknown_key(key, path, known)
            hint = _missing_space(key) or "Give it one, or remove it."
            raise ConfigError(
                f"'{key}' in {'.'.join(path)} has no value. That would remove an inherited value, but it has none. "
                f"{hint}",
                *path,
                key,
            )
        # Among hyper-parameters a null is the value None, and the estimator checks their names.
        is_an_ablation = len(path) == 2 and path[0] == "ablations"
        holds_parameters = is_an_ablation or (key == "params" and key in known)
        if isinstance(value, dict) and not holds_parameters:
            inner = known.get(key) or schema.get("additionalProperties") or {}
            before = inherited.get(key)
            _check_nulls(value, before if isinstance(before, dict) else {}, inner, (*path, key))
