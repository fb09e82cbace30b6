"""An experiment's data sets, fits and files, each keyed by all that determines it."""

import hashlib
import json
import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ncem_bench.data.definitions import check_definition, is_local, source_identity
from ncem_bench.errors import InputError
from ncem_bench.planning.config import Config, default_config
from ncem_bench.planning.methods import check_method, is_neural, method_code, resolve_method
from ncem_bench.planning.reuse import Finished, find_finished

_PREPROCESSING = ("top_features", "binarize")


def key_of(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


def sorted_keys(value: Any) -> Any:
    """Snakemake reruns a job when the key order of a dict in its params changes."""
    return json.loads(json.dumps(value, sort_keys=True))


def slug(name: str) -> str:
    """A name that is safe in a path, and distinct even where the file system ignores case."""
    if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,59}", name):
        return name
    return f"{re.sub(r'[^A-Za-z0-9]+', '_', name)[:40]}-{key_of(name)[:6]}"


@dataclass(frozen=True)
class Unwatched:
    """A rule parameter that changes no result. Snakemake does not compare dataclasses, so it reruns nothing."""

    value: Any


@dataclass(frozen=True)
class DataPlan:
    name: str
    definition: dict[str, Any]
    id: str  # the slug and the key of the data
    split_key: str

    @property
    def receipt(self) -> str | None:
        """The download rule's output, or None if the data are the user's own files."""
        return None if is_local(self.definition) else f"data/raw/{self.id}/receipt.json"

    @property
    def prepared(self) -> str:
        return f"data/prepared/{self.id}/data.npz"

    @property
    def split_file(self) -> str:
        return f"data/prepared/{self.id}/folds-{self.split_key}.npz"

    @property
    def preprocessing(self) -> dict[str, Any]:
        return {key: self.definition[key] for key in _PREPROCESSING if key in self.definition}


@dataclass(frozen=True)
class FitPlan:
    """One method on one data set."""

    data: DataPlan
    method: str
    task: dict[str, Any]
    base: "FitPlan | None"
    neural: bool

    @cached_property
    def id(self) -> str:
        return f"{slug(self.data.name)}/{slug(self.method)}/{key_of(self.task)}"

    @property
    def folder(self) -> str:
        return f"results/fits/{self.id}"


class Plan:
    """Built each time the Snakefile is read."""

    def __init__(self, config: Config, root: Path, check_methods: bool = True) -> None:
        self.config, self.defaults = config, default_config(root)
        self.results = f"results/{config['name']}"
        self.mirror = config.get("mirror") or os.environ.get("NCEM_MIRROR") or None
        self.split = {key: config[key] for key in ("folds", "seed", "split")}
        self.folds: list[int] = sorted(config.get("only_folds", range(config["folds"])))
        self._finished = find_finished(config.get("reuse", []), self.results, self.folds)
        definitions = config["method_definitions"]
        self.variants = [
            name
            for name in config.get("side_claims", {})
            if name not in config["methods"] and definitions[name]["settings_from"] in config["methods"]
        ]
        for name in [*config["methods"], *self.variants] if check_methods else []:
            if self._needs_checking(name):
                check_method(config, name)
        self.methods = {
            name: resolve_method(config, name)
            for name in self._with_bases([*config["methods"], *self.variants])
        }
        self.code = {name: method_code(method) for name, method in self.methods.items()}
        self._neural = {name: is_neural(method["estimator"]) for name, method in self.methods.items()}
        self.datasets = [self._plan_data(name) for name in config["datasets"]]
        self.data_by_id = {data.id: data for data in self.datasets}
        self.data_by_slug = {slug(data.name): data for data in self.datasets}
        self.fit_by_id: dict[str, FitPlan] = {}
        self.fits = [self._plan_fit(data, name) for data in self.datasets for name in config["methods"]]
        self.side_fits = [
            self._plan_fit(data, name)
            for data in self.datasets
            for name in self.variants
            if config["side_claims"][name] == "all" or data.name in config["side_claims"][name]
        ]

    def receipts(self, fits: list[FitPlan]) -> list[str]:
        """The outputs of the training jobs for these fits. Each job takes up to `folds_per_job` folds."""
        size = self.config["folds_per_job"]
        groups = [self.folds[start : start + size] for start in range(0, len(self.folds), size)]
        return [
            f"{fit.folder}/folds-{name_folds(group)}.json" for fit in self.to_train(fits) for group in groups
        ]

    def reused(self, fit: FitPlan) -> Finished | None:
        """The scores that stand in for this fit, if a folder under `reuse` has them."""
        return self._finished.get((fit.data.name, fit.method, key_of(fit.task)))

    def to_train(self, fits: list[FitPlan]) -> list[FitPlan]:
        return [fit for fit in fits if not self.reused(fit)]

    def inherited_settings(self, fit: FitPlan) -> dict[int, dict[str, Any]] | None:
        """For a variant whose base is reused, and so has no stored fits, what the base chose on each fold."""
        if fit.base and (finished := self.reused(fit.base)):
            return finished.chosen(list(fit.base.task["method"]["search"]))
        return None

    def is_built_in(self, data: DataPlan) -> bool:
        return data.definition == self.defaults["dataset_definitions"].get(data.name)

    def _needs_checking(self, name: str) -> bool:
        """Checking imports torch or scikit-learn, which takes seconds, so our own definitions are spared it."""
        definitions, built_in = self.config["method_definitions"], self.defaults["method_definitions"]
        names = self._with_bases([name])
        ours = all(definitions[each] == built_in.get(each) for each in names)
        return not (
            ours
            and definitions[names[0]]["estimator"].startswith("ncem_bench.")
            and self.config["device"] == "cpu"
        )

    def _with_bases(self, names: list[str]) -> list[str]:
        bases = [self.config["method_definitions"][name].get("settings_from") for name in names]
        return list(dict.fromkeys([*filter(None, bases), *names]))

    def _plan_data(self, name: str) -> DataPlan:
        try:
            definition = check_definition(self.config["dataset_definitions"][name])
            identity = source_identity(definition)
        except InputError as error:
            raise InputError(f"Config: data set '{name}': {error}") from error
        return DataPlan(name, definition, f"{slug(name)}-{key_of(identity)}", key_of(self.split))

    def _plan_fit(self, data: DataPlan, name: str) -> FitPlan:
        base_name = self.config["method_definitions"][name].get("settings_from")
        base = self._plan_fit(data, base_name) if base_name else None
        task = {
            **self.split,
            "data": data.id,
            "preprocessing": data.preprocessing,
            "method": self.methods[name],
            "code": self.code[name],
            "base": base.id if base else None,
        }
        fit = FitPlan(data, name, sorted_keys(task), base, self._neural[name])
        return self.fit_by_id.setdefault(fit.id, fit)


def name_folds(folds: list[int]) -> str:
    """[0, 1, 2] is "0to2" and [0, 2] is "0_2"."""
    unbroken = len(folds) > 2 and folds[-1] - folds[0] == len(folds) - 1
    return f"{folds[0]}to{folds[-1]}" if unbroken else "_".join(map(str, folds))


def parse_folds(name: str) -> list[int]:
    first, _, last = name.partition("to")
    return list(range(int(first), int(last) + 1)) if last else [int(fold) for fold in name.split("_")]
