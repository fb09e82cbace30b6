"""The tables that set an experiment beside the paper."""

import pytest
from report.synthetic import PAPER_DATASETS, PAPER_METHODS, edit_table, tables_of, texts, write_experiment

from ncem_bench.experiment.scoring.reporting import load_report
from ncem_bench.metrics.registry import METRICS
from ncem_bench.replication.verdicts import PAPER_METRICS, published


def test_the_papers_own_means_replicate_it(tmp_path):
    printed = published("scores").pivot(index=["dataset", "method"], columns="metric", values="mean")

    def copy_the_paper(table):
        table = table.drop(columns=printed.columns).join(printed, on=["dataset", "method"])
        return table.assign(micro_f1_at_half=table["micro_f1"])

    write_experiment(tmp_path, PAPER_DATASETS, PAPER_METHODS)
    edit_table(tmp_path / "folds.csv", copy_the_paper)
    tables = tables_of(tmp_path)
    assert texts(tables["replication"].rows[5]) == [
        "NCEM",
        "60 of 60",
        "0 / 60 / 0",
        "24 of 24",
        "0 / 24 / 0",
    ]
    assert texts(tables["replication_ranks"].rows[0][:2]) == ["ECC", "6.00 (6.00)"]
    assert texts(tables["wins_ncem"].rows[0][:2]) == ["ECC", "15 / 0 / 0 (14 / 1 / 0)"]
    assert texts(tables["claims"].rows[0][:3]) == ["NCEM beats NNet", "Held", "56 / 4 / 0"]
    assert {row[5] for row in tables["best_published"].rows} == {"0 of 60"}


def test_a_subset_is_not_set_against_the_papers_counts_over_all_sets(tmp_path):
    tables = tables_of(write_experiment(tmp_path, ["scene", "corel5k"], ["ecc", "ncem"]))
    assert str(tables["wins_ncem"].rows[0][1]) == "2 / 0 / 0"
    assert str(tables["replication_ranks"].rows[0][1]) == "2.00 (2.00)"


def test_the_letter_variants_get_no_verdict(tmp_path):
    tables = tables_of(write_experiment(tmp_path, ["scene", "yeast"], ["ecc", "ncem"], extras=True))
    assert "ncem-letter" in (tmp_path / "side_claims.csv").read_text()
    assert "ncem-3-layers" in [row[0] for row in tables["side_claims"].rows]
    assert not [name for name, table in tables.items() if "letter" in f"{name} {table.rows}"]


def test_the_papers_table_numbers_are_named_only_by_its_replication(tmp_path):
    assert "Table IV" in tables_of(write_experiment(tmp_path / "a", ["scene"], ["ecc"]))["coverage"].heading
    assert tables_of(write_experiment(tmp_path / "b", ["mine"], ["ecc"]))["coverage"].heading == "Coverage ↓"


@pytest.mark.parametrize(
    ("gains", "verdict"),
    [((1, 1, 0), "held"), ((1, 0, 0), "held only in part"), ((1, -1, 0), "did not hold")],
)
def test_the_main_claim_is_judged_on_this_run(tmp_path, gains, verdict):
    def set_scores(table):
        gain = table["dataset"].map(dict(zip(PAPER_DATASETS, gains, strict=False))) * (
            table["method"] == "ncem"
        )
        return table.assign(**{name: 0.5 + METRICS[name].gain(gain / 10) for name in PAPER_METRICS})

    write_experiment(tmp_path, PAPER_DATASETS[:3], ["nnet", "ncem"], metrics=["coverage"])
    edit_table(tmp_path / "folds.csv", set_scores)
    said = load_report(tmp_path).verdict
    assert f"NNet, {verdict} in our version, on 3 data sets" in said
    assert f"better in {4 * gains.count(1)} of 12 comparisons and worse in {4 * gains.count(-1)}." in said


def test_the_faithful_methods_take_the_place_of_our_versions(tmp_path):
    write_experiment(tmp_path, ["scene", "yeast"], ["ecc", "ncem-faithful", "ncem"])

    def scores(table):
        error = table["method"].map({"ncem": 0.0, "ecc": 0.01, "ncem-faithful": 0.9})
        losses = {"ranking_loss": error, "coverage": error * (table["method"] != "ncem-faithful")}
        return table.assign(**losses, average_precision=1 - error, micro_f1=1 - error)

    edit_table(tmp_path / "folds.csv", scores)
    tables = tables_of(tmp_path)
    assert [texts(row[:4]) for row in tables["faithful"].rows] == [
        ["ECC", "8 of 8", "1.00 (2.00)", "2.00 (2.00)"],
        ["ncem-faithful", "2 of 8 (8)", "2.00 (1.00)", "1.00 (1.00)"],
    ]
    assert [texts(row[2:4]) for row in tables["departures"].rows] == [
        ["2 of 8", "0.900"],
        ["8 of 8", "0.000"],
    ]
    assert texts(tables["claims"].rows[0])[:2] == ["NCEM beats ECC", "Did not hold"]
