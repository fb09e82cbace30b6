"""What an experiment was run with, for provenance.json. `report.provenance` reads it."""

import os
from typing import Any

from ncem_bench.experiment.fits import DataPlan
from ncem_bench.experiment.machine import environment, now
from ncem_bench.experiment.methods import own_metrics
from ncem_bench.experiment.plan import Plan
from ncem_bench.files import key_of
from ncem_bench.report.provenance import FORMAT

_PAPER_METHODS = ("ecc", "lead", "lift", "crbm", "nnet", "ncem")
_SOURCES = ("estimator", "settings_from", "scores", "blend")
_OTHER_PACKAGES = ("snakemake", "pandas", "liac-arff", "skmultilearn", "mlrl")
_SHARED_SETTINGS = ("validation_rows", "max_candidates", "halving", "device", "precision")


def describe_experiment(plan: Plan) -> dict[str, Any]:
    """The part of the provenance that the config decides."""
    config, methods = plan.config, {}
    for name, method in plan.methods.items():
        built_in = plan.defaults["method_definitions"].get(name, {})
        methods[name] = config["method_definitions"][name] | {
            **{key: method[key] for key in ("estimator", "params", "search")},
            "paper_method": name in _PAPER_METHODS and method["estimator"] == built_in.get("estimator"),
            "own": any(config["method_definitions"][name].get(key) != built_in.get(key) for key in _SOURCES),
        }
    reused: dict[str, dict[str, Any]] = {}
    stores = set()
    for fit in plan.fit_by_id.values():
        if fit.reused and not fit.data.repeat:
            last = fit.reused.entry["trained"][-1]
            hardware = fit.reused.environments[last["environment"]]["hardware"]
            reused.setdefault(fit.data.name, {})[fit.method] = {
                "created": last["created"],
                "hardware": hardware,
            }
            stores |= {os.path.relpath(store, os.path.realpath(plan.results)) for store in fit.reused.stores}
    return {
        "format": FORMAT,
        **{key: config[key] for key in ("name", "seed", "folds", "split", "alpha", "decide_for")},
        **{key: config[key] for key in ("datasets", "methods", "metrics")},
        **{key: config.get(key) for key in ("repeats", "control", "rope")},
        "development_datasets": config.get("development_datasets", []),
        # The order in which the config gave them, which a JSON object need not keep.
        "variants": [name for name in plan.methods if "varies" in methods[name]],
        "only_folds": sorted(config["only_folds"])
        if any(len(d.folds) < d.n_folds for d in plan.datasets)
        else None,
        "designs": {
            data.name: {
                "split": data.split["split"],
                "folds": data.n_folds,
                "grouped": "group_column" in data.definition,
            }
            for data in plan.datasets
        },
        "metric_definitions": own_metrics(config, config.get("metric_definitions", {})),
        "method_definitions": methods,
        "dataset_definitions": {data.name: data.definition for data in plan.datasets},
        "config": {key: config.get(key) for key in (*_SHARED_SETTINGS, "tune_for")},
        "code": {name: key_of(code.identity) for name, code in plan.code.items()},
        "reused": reused,
        "stores": sorted(stores),
    }


def describe_dataset(plan: Plan, data: DataPlan) -> dict[str, Any]:
    """What datasets.csv says of a data set beyond its contents."""
    return {
        "name": data.name,
        "top_features": data.definition.get("top_features"),
        "family": data.definition.get("family", data.name),
        "paper_dataset": plan.is_built_in(data) and data.name in plan.defaults["datasets"],
    }


def complete_provenance(experiment: dict[str, Any], parts: list[dict[str, Any]]) -> dict[str, Any]:
    """Add what the scoring of each data set found. One that could not be read is left out."""
    parts = [part for part in parts if "checksum" in part]
    fits: dict[str, dict[str, Any]] = {}
    for part in parts:
        fits.setdefault(part["dataset"], {}).update(part["fits"])
    return experiment | {
        "datasets": list(fits),
        "checksums": {part["dataset"]: part["checksum"] for part in parts},
        "fold_checksums": {part["dataset"]: part["fold_checksum"] for part in parts},
        "embeddings": {part["dataset"]: part["embedding"] for part in parts if "embedding" in part},
        "fits": fits,
        "environments": {key: value for part in parts for key, value in part["environments"].items()},
        **environment(_OTHER_PACKAGES),
        "created": now(),
    }
