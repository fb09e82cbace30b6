"""The tables that set an experiment beside the paper."""

from report.synthetic import PAPER_DATASETS, PAPER_METHODS, edit_table, tables_of, texts, write_experiment

from ncem_bench.replication.verdicts import published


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
    assert tables_of(write_experiment(tmp_path / "b", ["mine"], ["ecc"]))["coverage"].heading == "Coverage"
