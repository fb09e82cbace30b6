"""The summary at the top of the page: who ranks first on each metric, or where the control stands."""

from dataclasses import dataclass, field

from ncem_bench.report.compare import Comparison
from ncem_bench.report.markup import counted
from ncem_bench.report.paired import ONE_FOLD, UNTESTED
from ncem_bench.report.tables.significance import distinct_units
from ncem_bench.stats.significance import TIE_TOLERANCE

# Only tests that allow for every pair count here, since the leader was picked after seeing the scores.
_TESTS = (("Nemenyi", "nemenyi", "outcome"), ("Wilcoxon, Holm", "wilcoxon", "outcome_holm"))


@dataclass(frozen=True)
class Finding:
    """`evidence` pairs the name of a test with what it shows."""

    metric: str
    leader: str
    standing: str
    verdict: str
    significant: bool = False
    evidence: list[tuple[str, str]] = field(default_factory=list)


def findings(comparison: Comparison) -> list[Finding]:
    """Return one finding for each metric that ranks at least one method."""
    return [_find(comparison, metric) for metric in comparison.results.metrics if comparison.leaders(metric)]


def _find(comparison: Comparison, metric: str) -> Finding:
    results, title = comparison.results, comparison.results.metric(metric).title
    ranking, leaders = comparison.ranking(metric), comparison.leaders(metric)
    names = ", ".join(map(results.title, leaders))
    if len(ranking) == 1:
        return Finding(title, names, "The only method with this metric.", "Nothing to compare")
    if results.control in ranking and leaders != [results.control]:
        return _control_behind(comparison, metric, str(results.control))
    standing = f"Average rank {ranking.iloc[0]:.2f} among {counted(len(ranking), 'method')}"
    if len(leaders) > 1:
        return Finding(title, names, f"{standing}.", "Shared first place")

    leader, runner_up = ranking.index[:2]
    standing += f"; next is {results.title(runner_up)} at {ranking.iloc[1]:.2f}."
    evidence, ahead_of_all = [], []
    for over in distinct_units(results):
        for name, test, column in _TESTS:
            tests = comparison.across(metric, over, test)
            outcomes = tests.loc[tests["method"] == leader, column]
            if (outcomes != UNTESTED).all():
                wins = int((outcomes == "win").sum())
                name += " (families)" if over == "families" else ""
                evidence.append((name, f"ahead of {wins} of {len(outcomes)}"))
                ahead_of_all.append(wins == len(outcomes))
    evidence += _records(comparison, metric, leader, runner_up, "the next")
    significant = bool(ahead_of_all) and all(ahead_of_all)
    return Finding(title, names, standing, _verdict(ahead_of_all), significant, evidence)


def _control_behind(comparison: Comparison, metric: str, control: str) -> Finding:
    results, ranking = comparison.results, comparison.ranking(metric)
    rival = next(method for method in ranking.index if method != control)
    place = 1 + int((ranking < ranking[control] - TIE_TOLERANCE).sum())
    standing = f"Average rank {ranking[control]:.2f}; {results.title(rival)} has {ranking[rival]:.2f}."
    verdict = f"Place {place} of {len(ranking)}" if place > 1 else "Shared first place"
    evidence = _records(comparison, metric, control, rival, "the best other")
    return Finding(results.metric(metric).title, results.title(control), standing, verdict, False, evidence)


def _records(
    comparison: Comparison, metric: str, method: str, opponent: str, role: str
) -> list[tuple[str, str]]:
    results = comparison.results
    tests = {"t-tests": "", "Corrected t-tests": "_corrected"}
    if results.test_wording(False) == results.test_wording(True):
        given = {results.design(dataset).given for dataset in results.datasets}
        tests = {
            "Paired tests"
            if len(given) > 1
            else "Bootstrap"
            if given.pop()
            else "Corrected t-tests": "_corrected"
        }
    return [
        (
            f"{name} against {role}",
            comparison.record(metric, method, opponent, test) or ONE_FOLD.partition(":")[0],
        )
        for name, test in tests.items()
    ]


def _verdict(ahead_of_all: list[bool]) -> str:
    if not ahead_of_all:
        return "Too few data sets to test the lead"
    if all(ahead_of_all):
        return "Significantly ahead of all"
    if any(ahead_of_all):
        return f"Ahead of all by {sum(ahead_of_all)} of {len(ahead_of_all)} tests"
    return "Not significantly ahead of all"
