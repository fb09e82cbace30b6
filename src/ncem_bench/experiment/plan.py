"""An experiment's data sets, methods and fits, and the jobs that they need."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ncem_bench.errors import InputError
from ncem_bench.experiment.config import Config, default_config
from ncem_bench.experiment.fits import DataPlan, FitPlan, slug
from ncem_bench.experiment.identity import Code, identify
from ncem_bench.experiment.methods import check_method, naming_method, own_metrics, resolve_method
from ncem_bench.experiment.score_files import hash_score_files
from ncem_bench.experiment.scoring import Scoring
from ncem_bench.files import sorted_keys

DERIVED_TABLES = ("summary", "ranks", "ttests", "wins", "replication", "across_datasets", "bayes")


@dataclass(frozen=True)
class Unwatched:
    """A rule parameter that changes no result. Snakemake does not compare dataclasses, so it reruns nothing."""

    value: Any


class Plan:
    """Built each time the Snakefile is read."""

    def __init__(self, config: Config, root: Path, check_methods: bool = True) -> None:
        self.config, self.defaults = config, default_config(root)
        self.results = f"results/{config['name']}"
        self.scoring = Scoring(
            config["decide_for"], tuple(config["metrics"]), own_metrics(config, config["metrics"])
        )
        definitions = config["method_definitions"]
        claims = {
            name: datasets
            for name, datasets in config.get("side_claims", {}).items()
            if name not in config["methods"] and definitions[name]["settings_from"] in config["methods"]
        }
        variants = [name for name, definition in definitions.items() if "varies" in definition]
        self.methods: dict[str, dict[str, Any]] = {}
        self.code: dict[str, Code] = {}
        for name in self._with_bases([*config["methods"], *claims, *variants]):
            with naming_method(name):
                self.methods[name] = resolve_method(config, name)
                self.code[name] = identify(config, self.defaults, name, self.methods[name])
        self.splits = plan_data(config)
        self.datasets = [data for data in self.splits if not data.repeat]
        self.data_by_id = {data.id: data for data in self.datasets}
        self.data_by_slug = {slug(data.name): data for data in self.datasets}
        self.fit_by_id: dict[str, FitPlan] = {}
        self.fits = self._plan_fits(dict.fromkeys(config["methods"], "all"))
        # The fits behind each per-fold file.
        self.tables = {
            "folds": self.fits,
            "side_claims": self._plan_fits(claims),
            "variants": self._plan_fits(dict.fromkeys(variants, "all")),
        }
        if config.get("reuse"):
            # This needs pandas, which takes a second to import.
            from ncem_bench.experiment.reuse import find_reusable

            find_reusable(
                list(self.fit_by_id.values()), config["reuse"], self.results, self.scoring, config["repeats"]
            )
        if check_methods:
            self._check_untrained(claims)

    def _check_untrained(self, claims: Collection[str]) -> None:
        """A built-in side claim, which is seldom trained, is as sound as its base."""
        definitions, built_in = self.config["method_definitions"], self.defaults["method_definitions"]
        fits = [fit for fit in self.fit_by_id.values() if not all(map(os.path.exists, self.receipts([fit])))]
        for name in dict.fromkeys(fit.method for fit in fits):
            if self._needs_checking(name) and not (
                name in claims and definitions[name] == built_in.get(name)
            ):
                check_method(self.config, name)

    def receipts(self, fits: list[FitPlan]) -> list[str]:
        """The outputs of the training jobs for these fits. Each job takes up to `folds_per_job` folds."""
        size = self.config["folds_per_job"]
        return [
            f"{fit.folder}/folds-{name_folds(fit.data.folds[start : start + size])}.json"
            for fit in fits
            if not fit.reused
            for start in range(0, len(fit.data.folds), size)
        ]

    def fits_on(self, data: DataPlan, table: str) -> list[FitPlan]:
        return [fit for fit in self.tables[table] if fit.data.name == data.name]

    def is_built_in(self, data: DataPlan) -> bool:
        return data.definition == self.defaults["dataset_definitions"].get(data.name)

    def _needs_checking(self, name: str) -> bool:
        """Checking imports torch or scikit-learn, which takes seconds, so our own definitions are spared it."""
        definitions, built_in = self.config["method_definitions"], self.defaults["method_definitions"]
        if not self.methods[name]["estimator"]:
            return False
        names = self._with_bases([name])
        ours = all(definitions[each] == built_in.get(each) for each in names)
        return not (
            ours
            and definitions[names[0]].get("estimator", "").startswith("ncem_bench.")
            and self.config["device"] == "cpu"
        )

    def _with_bases(self, names: list[str]) -> list[str]:
        """The methods, each after those that it is made from."""
        definitions, ordered = self.config["method_definitions"], []
        for name in names:
            sources = [
                *filter(None, [definitions[name].get("settings_from")]),
                *definitions[name].get("blend", []),
            ]
            ordered += [*self._with_bases(sources), name]
        return list(dict.fromkeys(ordered))

    def _plan_fits(self, datasets_of: dict[str, Any]) -> list[FitPlan]:
        return [
            self._plan_fit(data, method)
            for name in self.config["datasets"]
            for method, datasets in datasets_of.items()
            for data in self.splits
            if data.name == name and (datasets == "all" or name in datasets)
        ]

    def _plan_fit(self, data: DataPlan, name: str) -> FitPlan:
        base_name = self.config["method_definitions"][name].get("settings_from")
        base = self._plan_fit(data, base_name) if base_name else None
        task: dict[str, Any] = {
            **data.split,
            "data": data.id,
            "preprocessing": data.preprocessing,
            "method": self.methods[name],
            "code": self.code[name].identity,
            "base": base.id if base else None,
        }
        if "scores" in self.methods[name]:
            task["files"] = hash_score_files(self.methods[name]["scores"], data, self.config)
        members = [self._plan_fit(data, member) for member in self.methods[name].get("blend", [])]
        for member in members:
            member.is_blended = True
            task.setdefault("members", []).append(member.id)
        fit = FitPlan(data, name, sorted_keys(task), self.code[name], base, members)
        return self.fit_by_id.setdefault(fit.id, fit)


def plan_data(config: Config) -> list[DataPlan]:
    """Each data set in each repeat."""
    plans = []
    for name in config["datasets"]:
        try:
            definition = config["dataset_definitions"][name]
            plans += [DataPlan.of(name, definition, config, repeat) for repeat in range(config["repeats"])]
            if max(plans[-1].folds) >= plans[-1].n_folds:
                raise InputError(
                    f"only_folds has {max(plans[-1].folds)}, but the folds run from 0 to {plans[-1].n_folds - 1}."
                )
        except InputError as error:
            raise InputError(f"Config: data set '{name}': {error}") from error
    return plans


def name_folds(folds: list[int]) -> str:
    """[0, 1, 2] is "0to2" and [0, 2] is "0_2"."""
    unbroken = len(folds) > 2 and folds[-1] - folds[0] == len(folds) - 1
    return f"{folds[0]}to{folds[-1]}" if unbroken else "_".join(map(str, folds))


def parse_folds(name: str) -> list[int]:
    first, _, last = name.partition("to")
    return list(range(int(first), int(last) + 1)) if last else [int(fold) for fold in name.split("_")]
