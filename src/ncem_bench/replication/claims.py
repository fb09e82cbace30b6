"""The paper's claims that one method beats another, judged on this run."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from ncem_bench.replication.verdicts import (
    PAPER_ALPHA,
    PAPER_METRICS,
    comparable_datasets,
    is_whole_benchmark,
    published,
)
from ncem_bench.report.markup import Cell, Row, Table, counted
from ncem_bench.report.paired import judge, record
from ncem_bench.report.results import Results

# The paper's Table VII, with its main claim first, and the pairs of Table I in which it calls CRBM the better.
_CLAIMS = [
    *(("ncem", other) for other in ("nnet", "crbm", "lift", "lead", "ecc")),
    ("crbm", "lead"),
    ("crbm", "ecc"),
]
_NAMES = {"ncem": "NCEM", "nnet": "NNet", "crbm": "CRBM", "lift": "LIFT", "lead": "LEAD", "ecc": "ECC"}
_HELD, _HELD_IN_PART, _FAILED = "held", "held only in part", "did not hold"


@dataclass(frozen=True)
class Claim:
    """The outcomes are those of the first method, on each data set and each of the paper's metrics."""

    pair: tuple[str, str]
    plain: list[str]
    corrected: list[str]
    in_paper: list[int]  # wins, ties and losses over all of the paper's data sets

    @property
    def text(self) -> str:
        return " beats ".join(_NAMES[method] for method in self.pair)

    @property
    def verdict(self) -> str:
        wins = self.plain.count("win")
        if wins <= self.plain.count("loss"):
            return _FAILED
        return _HELD if 2 * wins > len(self.plain) else _HELD_IN_PART


def claims(results: Results, run_as: dict[str, str]) -> list[Claim]:
    """Those whose two methods ran in full. `run_as` names the methods that stand in for our versions."""
    ran = [name for name in results.complete_methods if results.definition(name).get("paper_method")]
    cells = list(product(PAPER_METRICS, comparable_datasets(results)))
    printed = published("wins").groupby(["method", "opponent"])[["wins", "ties", "losses"]].sum()
    found = []
    for pair in (pair for pair in _CLAIMS if cells and set(pair) <= set(ran)):
        first, second = (run_as.get(name, name) for name in pair)
        plain, corrected = (
            [judge(results, *cell, first, second, each) for cell in cells] for each in (False, True)
        )
        found.append(Claim(pair, plain, corrected, list(printed.loc[pair])))
    return found


def main_verdict(results: Results, found: list[Claim], version: str) -> str:
    """A sentence on the paper's main claim, or nothing if this run does not test it."""
    if not found or (main := found[0]).pair != _CLAIMS[0]:
        return ""
    sets = counted(len(comparable_datasets(results)), "data set")
    where = version + f", on {sets} of its 15" * (not is_whole_benchmark(results))
    wins, losses = main.plain.count("win"), main.plain.count("loss")
    return (
        f"The paper's main claim, that NCEM beats the plain network NNet, {main.verdict} {where}. By its t-test, "
        f"NCEM is better in {wins} of {len(main.plain)} comparisons and worse in {losses}. The paper has "
        f"{main.in_paper[0]} wins and {main.in_paper[2]} losses in {sum(main.in_paper)}."
    )


def tables(results: Results, found: list[Claim], version: str) -> Iterator[Table]:
    rows: list[Row] = [
        [
            claim.text,
            Cell(claim.verdict.capitalize(), tone={_HELD: "better", _FAILED: "worse"}.get(claim.verdict, "")),
            " / ".join(map(str, claim.in_paper)),
            record(claim.plain),
            record(claim.corrected),
        ]
        for claim in found
    ]
    notes = [
        "Significant wins / ties / losses of the first method, over the paper's four metrics and the data sets: "
        f"{len(comparable_datasets(results))} here and 15 in the paper. The paired t-test is the paper's, and the "
        "corrected one allows for the overlap of training folds. By the paired test, a claim held if most "
        "comparisons are wins, and did not hold if there are no more wins than losses.",
        f"Our level is {100 * results.alpha:g}%, and the paper's 5%." * (results.alpha != PAPER_ALPHA),
    ]
    header = ["Claim", version.capitalize(), "The paper", "Paired t-test", "Corrected t-test"]
    if rows:
        yield Table("claims", "The paper's claims", header, rows, notes, text_columns=2)
