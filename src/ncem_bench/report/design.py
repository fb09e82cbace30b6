"""How a data set was split and how often, which decides what its spread means and which test is valid."""

from dataclasses import dataclass
from itertools import product
from typing import Any, Self

from ncem_bench.report.markup import counted

_KINDS = {"random": "", "iterative": "stratified ", "column": "predefined "}


@dataclass(frozen=True)
class Design:
    split: str  # random, iterative, column or given
    n_folds: int
    folds: list[int]  # those that were run
    repeats: int
    grouped: bool

    @classmethod
    def of(cls, provenance: dict[str, Any], dataset: str) -> Self:
        design = provenance["designs"].get(dataset) or provenance
        only = design["split"] != "given" and provenance.get("only_folds")
        folds = sorted(set(only or range(design["folds"])))
        return cls(
            design["split"], design["folds"], folds, provenance["repeats"], design.get("grouped", False)
        )

    @property
    def runs(self) -> list[tuple[int, int]]:
        """Each repeat and fold."""
        return list(product(range(self.repeats), self.folds))

    @property
    def partial(self) -> bool:
        return len(self.folds) < self.n_folds

    @property
    def given(self) -> bool:
        return self.split == "given"

    @property
    def can_be_tested(self) -> bool:
        """Repeats of the user's own folds have the same test rows, so they count once."""
        return self.given or len(self.folds if self.split == "column" else self.runs) > 1

    def test(self, corrected: bool) -> str:
        """The plain t-test is offered only for one round of cross-validation, where it is customary."""
        if self.given:
            return f"paired bootstrap over test {'groups' if self.grouped else 'rows'}"
        return "Nadeau-Bengio corrected t-test" if corrected or self.repeats > 1 else "paired t-test"

    @property
    def spread(self) -> str:
        """What a mean and a standard deviation are taken over, or nothing if there is one score."""
        if self.given:
            return f"{self.repeats} seeds on the given split" if self.repeats > 1 else ""
        folds = counted(len(self.folds), "fold")
        return f"{self.repeats} repeats of {folds}" if self.repeats > 1 else folds * (len(self.folds) > 1)

    def __str__(self) -> str:
        if self.given:
            return "the given split" + f" with {self.repeats} seeds" * (self.repeats > 1)
        kind = _KINDS[self.split] + "grouped " * self.grouped
        return f"{kind}{self.n_folds}-fold cross-validation" + f", {self.repeats} repeats" * (
            self.repeats > 1
        )
