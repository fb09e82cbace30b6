"""Ablations and sweeps. Each of their variants becomes a method definition, as the paper's side claims are.

A variant either searches again, as a copy of its method with some values fixed, or has `settings_from` and
inherits its method's choices.
"""

import json
from collections.abc import Iterator
from typing import Any

from ncem_bench.errors import InputError
from ncem_bench.report.provenance import estimator_paths

Definition = dict[str, Any]


def with_variants(config: dict[str, Any]) -> dict[str, Any]:
    """Add the definitions, each called METHOD/VARIANT and with a `varies` entry that says what it is."""
    definitions = dict(config["method_definitions"])
    for varies, fixed in _variants(config):
        method, name = varies["method"], f"{varies['method']}/{varies['variant']}"
        base, params = definitions[method], dict(fixed)
        if name in definitions:
            raise InputError(f"Config: the variant '{name}' is defined twice. Rename or remove one.")
        if "estimator" not in base and "settings_from" not in base:
            raise InputError(f"Config: '{method}' is not trained here, so it has no parameters to vary.")
        if (source := params.pop("settings_from", None)) and (source != method or "settings_from" in base):
            raise InputError(
                f"Config: the variant '{name}' can take `settings_from` only a searched '{method}'."
            )
        variant = {"settings_from": method} if source else dict(base)
        variant |= {"params": variant.get("params", {}) | params, "varies": varies}
        variant["title"] = f"{base.get('title', method)}, {varies['variant']}"
        if not set(estimator_paths(variant)) <= set(estimator_paths(base)):
            variant.pop("revision", None)
        definitions[name] = variant
    return config | {"method_definitions": definitions}


def _variants(config: dict[str, Any]) -> Iterator[tuple[Definition, Definition]]:
    for method, variants in config.get("ablations", {}).items():
        for variant, fixed in variants.items():
            yield {"method": method, "variant": variant}, fixed
    for method, sweeps in config.get("sweeps", {}).items():
        for param, values in sweeps.items():
            for value in values:
                shown = value if isinstance(value, str) else json.dumps(value)
                yield (
                    {"method": method, "variant": f"{param}={shown}", "param": param, "value": value},
                    {param: value},
                )
