"""What an experiment was run with, for provenance.json."""

import os
import platform
from contextlib import suppress
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

import ncem_bench
from ncem_bench.files import StrPath, write_json
from ncem_bench.planning.plan import Plan

_PAPER_METHODS = ("ecc", "lead", "lift", "crbm", "nnet", "ncem")
_PACKAGES = (
    "snakemake",
    "numpy",
    "scipy",
    "scikit-learn",
    "torch",
    "numba",
    "pandas",
    "liac-arff",
    "scikit-multilearn",
    "mlrl-boomer",
)
_SHARED_SETTINGS = ("validation_rows", "max_candidates", "halving", "device", "precision")


def describe_experiment(plan: Plan) -> dict[str, Any]:
    """The part of the provenance that the config decides."""
    config, methods = plan.config, {}
    for name, method in plan.methods.items():
        built_in = plan.defaults["method_definitions"].get(name, {})
        methods[name] = config["method_definitions"][name] | {
            **{key: method[key] for key in ("estimator", "params", "search")},
            "paper_method": name in _PAPER_METHODS and method["estimator"] == built_in.get("estimator"),
        }
    reused: dict[str, dict[str, Any]] = {}
    for fit in plan.fit_by_id.values():
        if finished := plan.reused(fit):
            reused.setdefault(fit.data.name, {})[fit.method] = finished.origin
    return {
        "format": 1,
        **{
            key: config[key]
            for key in ("name", "seed", "folds", "split", "alpha", "datasets", "methods", "metrics")
        },
        "only_folds": plan.folds if len(plan.folds) < config["folds"] else None,
        "method_definitions": methods,
        "dataset_definitions": {data.name: data.definition for data in plan.datasets},
        "config": {key: config.get(key) for key in _SHARED_SETTINGS},
        "code": plan.code,
        "reused": reused,
    }


def describe_datasets(plan: Plan) -> list[dict[str, Any]]:
    """What datasets.csv says of each data set beyond its contents."""
    return [
        {
            "name": data.name,
            "top_features": data.definition.get("top_features"),
            "family": data.definition.get("family", data.name),
            "paper_dataset": plan.is_built_in(data) and "generator" not in data.definition,
        }
        for data in plan.datasets
    ]


def write_provenance(
    experiment: dict[str, Any], prepared: list[str], split_files: list[str], output: StrPath
) -> None:
    from ncem_bench.data.dataset import stored_digest
    from ncem_bench.experiment.jobs import inputs_digest

    versions = {"ncem-bench": ncem_bench.__version__, "python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    names = experiment["datasets"]
    measured = {
        "checksums": dict(zip(names, map(stored_digest, prepared), strict=True)),
        "fold_checksums": dict(zip(names, map(inputs_digest, prepared, split_files), strict=True)),
        "versions": versions,
        "hardware": hardware(),
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
    }
    write_json(output, experiment | measured)


def hardware() -> dict[str, Any]:
    cpu_info = Path("/proc/cpuinfo")
    lines = cpu_info.read_text().splitlines() if cpu_info.exists() else []
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    # Virtual machines give one name to processors that train at very different speeds.
    flags = {word for line in lines if line.startswith("flags") for word in line.split()}
    vectors = " (AVX-512)" if "avx512f" in flags else " (AVX2)" if "avx2" in flags else ""
    return {
        "cpu": (models[0] if models else platform.processor()) + vectors,
        "cores": os.cpu_count(),
        "memory_gb": round(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30),
        "system": f"{platform.system()} {platform.machine()}",
    }
