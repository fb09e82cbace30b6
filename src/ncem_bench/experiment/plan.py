"""An experiment's data sets, methods and fits, and the jobs that they need."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ncem_bench.errors import InputError
from ncem_bench.experiment.config import Config, default_config
from ncem_bench.experiment.fits import DataPlan, FitPlan, slug
from ncem_bench.experiment.identity import Code, identify
from ncem_bench.experiment.methods import check_method, naming_method, resolve_method
from ncem_bench.experiment.scoring import Scoring
from ncem_bench.files import sorted_keys

DERIVED_TABLES = ("summary", "ranks", "ttests", "wins", "replication", "across_datasets")


@dataclass(frozen=True)
class Unwatched:
    """A rule parameter that changes no result. Snakemake does not compare dataclasses, so it reruns nothing."""

    value: Any


class Plan:
    """Built each time the Snakefile is read."""

    def __init__(self, config: Config, root: Path, check_methods: bool = True) -> None:
        self.config, self.defaults = config, default_config(root)
        self.results = f"results/{config['name']}"
        self.mirror = config.get("mirror") or os.environ.get("NCEM_MIRROR") or None
        self.split = {key: config[key] for key in ("folds", "seed", "split")}
        self.folds: list[int] = sorted(config.get("only_folds", range(config["folds"])))
        self.scoring = Scoring(config["decide_for"], tuple(config["metrics"]))
        definitions = config["method_definitions"]
        self.variants = [
            name
            for name in config.get("side_claims", {})
            if name not in config["methods"] and definitions[name]["settings_from"] in config["methods"]
        ]
        self.methods: dict[str, dict[str, Any]] = {}
        self.code: dict[str, Code] = {}
        for name in self._with_bases([*config["methods"], *self.variants]):
            with naming_method(name):
                self.methods[name] = resolve_method(config, name)
                self.code[name] = identify(config, self.defaults, name, self.methods[name])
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
        if config.get("reuse"):
            # This needs pandas, which takes a second to import.
            from ncem_bench.experiment.reuse import find_reusable

            find_reusable(self.fit_by_id.values(), config["reuse"], self.results, self.folds, self.scoring)
        for name in dict.fromkeys(fit.method for fit in self.fit_by_id.values() if not fit.reused):
            if check_methods and self._needs_checking(name):
                check_method(config, name)

    def receipts(self, fits: list[FitPlan]) -> list[str]:
        """The outputs of the training jobs for these fits. Each job takes up to `folds_per_job` folds."""
        size = self.config["folds_per_job"]
        groups = [self.folds[start : start + size] for start in range(0, len(self.folds), size)]
        return [
            f"{fit.folder}/folds-{name_folds(group)}.json"
            for fit in fits
            if not fit.reused
            for group in groups
        ]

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
            return DataPlan.of(name, self.config["dataset_definitions"][name], self.split)
        except InputError as error:
            raise InputError(f"Config: data set '{name}': {error}") from error

    def _plan_fit(self, data: DataPlan, name: str) -> FitPlan:
        base_name = self.config["method_definitions"][name].get("settings_from")
        base = self._plan_fit(data, base_name) if base_name else None
        task = {
            **self.split,
            "data": data.id,
            "preprocessing": data.preprocessing,
            "method": self.methods[name],
            "code": self.code[name].identity,
            "base": base.id if base else None,
        }
        fit = FitPlan(data, name, sorted_keys(task), self.code[name], base)
        return self.fit_by_id.setdefault(fit.id, fit)


def name_folds(folds: list[int]) -> str:
    """[0, 1, 2] is "0to2" and [0, 2] is "0_2"."""
    unbroken = len(folds) > 2 and folds[-1] - folds[0] == len(folds) - 1
    return f"{folds[0]}to{folds[-1]}" if unbroken else "_".join(map(str, folds))


def parse_folds(name: str) -> list[int]:
    first, _, last = name.partition("to")
    return list(range(int(first), int(last) + 1)) if last else [int(fold) for fold in name.split("_")]
