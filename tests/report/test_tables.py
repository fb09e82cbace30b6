import json
import shutil
import subprocess

import numpy as np
import pytest
from report.synthetic import (
    AWKWARD_NAMES,
    edit_table,
    tables_of,
    texts,
    write_experiment,
    write_tables,
)

from ncem_bench.report.markup import file_stems


def test_means_are_shown_with_the_best_in_bold(tmp_path):
    write_experiment(tmp_path, ["d"], ["a", "b"], folds=2)
    scores = [0.1, 0.3, 0.5, 0.5]
    edit_table(tmp_path / "folds.csv", lambda table: table.assign(coverage=scores, micro_f1=scores))
    write_tables(tmp_path)
    assert (
        r"d & \textbf{0.200 $\pm$ 0.141} & 0.500 $\pm$ 0.000 \\"
        in (tmp_path / "tables/coverage.tex").read_text()
    )
    assert "| 0.200 ± 0.141 | **0.500 ± 0.000** |" in (tmp_path / "tables/micro_f1.md").read_text()
    assert r"Average rank & 2.00 & \textbf{1.00} \\" in (tmp_path / "tables/micro_f1.tex").read_text()


def test_held_out_sets_are_ranked_apart(tmp_path):
    write_experiment(
        tmp_path, ["d1", "d2", "d3"], ["a", "b"], folds=2, development_datasets=["d1", "d2", "other"]
    )
    edit_table(
        tmp_path / "folds.csv",
        lambda table: table.assign(coverage=1.0 * ((table.dataset == "d3") == (table.method == "a"))),
    )
    tables = tables_of(tmp_path)
    column = tables["ranks"].header.index("Coverage")
    assert [texts(row)[column] for row in tables["ranks"].rows] == ["1.33", "1.67"]
    assert [texts(row)[column] for row in tables["ranks_held_out"].rows] == ["2.00", "1.00"]
    for name in ("ranks", "coverage"):
        assert "Used in development, and so not held out: d1, d2." in tables[name].notes


def test_the_leaderboard_is_sorted_by_rank_and_gives_means_and_cost(tmp_path):
    settings = {"folds": 2, "metrics": ["coverage", "brier"], "development_datasets": ["d1", "d2"]}
    write_experiment(tmp_path, ["d1", "d2", "d3"], ["a", "kernel-ridge"], **settings)
    # Each data set has two folds of one method, then two of the other. The better mean has the worse rank.
    coverage = [0.3, 0.3, 0.2, 0.2, 0.2, 0.4, 0.2, 0.2, 0.0, 0.0, 0.8, 0.8]
    seconds = [1, 1, 30, 30, 2, 2, 60, 60, 2, 4, 0.2, 0.3]
    edit_table(
        tmp_path / "folds.csv",
        lambda table: table.assign(coverage=coverage, fit_cpu_seconds=seconds, brier=table.brier * 0 + 0.1),
    )
    tables = tables_of(tmp_path)
    assert list(map(texts, tables["leaderboard"].rows)) == [
        ["kernel-ridge", "0.400 (1.33)", "n/a", "30"],
        ["a", "0.200 (1.67)", "0.1000 (1.00)", "2.0"],
    ]
    assert list(map(texts, tables["leaderboard_held_out"].rows)) == [
        ["a", "0.000 (1.00)", "0.1000 (1.00)", "3.0"],
        ["kernel-ridge", "0.800 (2.00)", "n/a", "0.25"],
    ]


def test_names_stay_text(tmp_path):
    write_tables(write_experiment(tmp_path, ["d"], ["a_b & <c>", "[_x_]|*"]))
    markdown, latex = ((tmp_path / f"tables/ranks.{suffix}").read_text() for suffix in ("md", "tex"))
    assert "a_b &amp; &lt;c&gt;" in markdown and r"\[\_x\_\]\|\*" in markdown
    assert r"a\_b \& \textless{}c\textgreater{}" in latex and r"{[}\_x\_{]}\textbar{}{*}" in latex


def test_file_stems_are_safe_and_distinct():
    assert list(file_stems("t", ["../A b", "a-b", "鳥"]).values()) == ["t_a_b", "t_a_b_2", "t_2"]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles(tmp_path):
    write_tables(
        write_experiment(tmp_path, [*AWKWARD_NAMES, "scene"], [*AWKWARD_NAMES, "ecc", "ncem"], extras=True)
    )
    inputs = "".join(rf"\input{{tables/{path.name}}}\clearpage" for path in tmp_path.glob("tables/*.tex"))
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}"
    (tmp_path / "all.tex").write_text(rf"{preamble}\begin{{document}}{inputs}\end{{document}}")
    run = subprocess.run(["pdflatex", "-interaction=nonstopmode", "all"], cwd=tmp_path, capture_output=True)
    assert run.returncode == 0, run.stdout[-2000:]


@pytest.mark.parametrize("only_folds", [[4], [0, 1]])
def test_every_table_of_a_partial_run_says_so(tmp_path, only_folds):
    write_tables(
        write_experiment(
            tmp_path, methods=["ecc", "ncem", "kernel-ridge"], extras=True, only_folds=only_folds
        )
    )
    files = list((tmp_path / "tables").iterdir())
    assert len(files) > 20
    for path in files:
        assert f"Partial run: {len(only_folds)} of 10 folds." in path.read_text()
        assert "nan" not in path.read_text()


def test_tables_of_an_earlier_run_are_removed(tmp_path):
    write_tables(write_experiment(tmp_path))
    write_tables(write_experiment(tmp_path, ["d"], ["m"], metrics=["brier"]))
    stems = {path.stem for path in (tmp_path / "tables").iterdir()}
    assert stems == {"datasets", "leaderboard", "ranks", "brier", "settings", "settings_m"}


def test_variants_are_tested_against_their_base_and_stay_out_of_the_ranks(tmp_path):
    write_experiment(tmp_path, methods=["ecc", "ncem"], extras=True)
    edit_table(
        tmp_path / "folds.csv", lambda table: table.assign(ranking_loss=0.2, ranking_loss_ties_by_index=0.1)
    )
    edit_table(
        tmp_path / "side_claims.csv",
        lambda table: table.assign(ranking_loss=0.4 + table["fold"] / 90, ranking_loss_ties_by_index=0.3),
    )
    tables = tables_of(tmp_path)
    assert [row[0] for row in tables["ranks"].rows] == ["ECC", "NCEM"]
    assert texts(tables["side_claims"].rows[1][:3]) == ["ncem-3-layers", "NCEM", "0 / 0 / 1 (0 / 0 / 1)"]
    assert texts(tables["variant_ncem_no_pretraining"].rows[1][:2]) == ["d2", "▼ 0.450 (0.200)"]
    assert tables["tie_rules"].rows[0] == ["Ranking loss", "d1", "0.200", "0.100", "0.450", "0.300", "n/a"]


def test_blind_against_informed(tmp_path):
    write_experiment(tmp_path, methods=["ncem", "mlp"], extras=True)
    edit_table(
        tmp_path / "conditional.csv",
        lambda table: table.assign(
            blind_aupr=0.5, informed_aupr=np.where(table["method"] == "ncem", 0.7, 0.6)
        ),
    )
    table = tables_of(tmp_path)["conditional"]
    assert texts(table.rows[0]) == ["d1", "0.500 → 0.700", "0.500 → 0.600"]
    assert [cell.bold for cell in table.rows[0][1:]] == [True, False]
    assert table.footer == [["Mean gain", "+0.200", "+0.100"]]


def test_choices_at_the_edge_of_a_grid_are_flagged(tmp_path):
    chosen = {
        "d1": {"learning_rate": 0.05, "hidden_layer_sizes": [400], "stop_epoch": 40, "max_epochs": 100},
        "d2": {"learning_rate": 0.005, "hidden_layer_sizes": [100], "stop_epoch": 100, "max_epochs": 100},
    }
    write_experiment(tmp_path)
    edit_table(tmp_path / "folds.csv", lambda t: t.assign(params=t["dataset"].map(chosen).map(json.dumps)))
    assert list(map(texts, tables_of(tmp_path)["settings_m2"].rows)) == [
        ["d1", "† 0.05 (10)", "[400] (10)", "40 (40 to 40)"],
        ["d2", "0.005 (10)", "† [100] (10)", "† 100 (100 to 100)"],
    ]


def test_an_even_split_shows_the_value_at_the_edge(tmp_path):
    rates = [0.005] * 5 + [0.05] * 5
    write_experiment(tmp_path)
    edit_table(
        tmp_path / "folds.csv",
        lambda table: table.assign(
            params=[json.dumps({"learning_rate": rates[fold]}) for fold in table["fold"]]
        ),
    )
    assert texts(tables_of(tmp_path)["settings_m2"].rows[0])[:2] == ["d1", "† 0.05 (5)"]
