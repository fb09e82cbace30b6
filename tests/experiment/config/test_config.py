"""What a user's YAML means, and what is refused."""

import numpy as np
import pytest

from ncem_bench.cli import build_parser
from ncem_bench.errors import InputError
from ncem_bench.experiment.config.built_ins import default_config
from ncem_bench.experiment.config.estimators import build_estimator
from ncem_bench.experiment.config.loading import load_config
from ncem_bench.experiment.config.schema import check_schema
from ncem_bench.experiment.config.task import task_of_experiment
from ncem_bench.experiment.config.yaml_file import read_yaml
from ncem_bench.experiment.plan.data import DataPlan
from ncem_bench.experiment.plan.methods import resolve_method


def config_from(tmp_path, text):
    (tmp_path / "a.yaml").write_text(text)
    return load_config(read_yaml(tmp_path / "a.yaml"))


def test_null_is_none_unless_it_removes_an_inherited_parameter(tmp_path):
    config = config_from(
        tmp_path,
        """
name: mine
method_definitions:
  trees: {estimator: sklearn.ensemble.RandomForestClassifier, params: {max_features: null}, title: null}
  bag:
    estimator: sklearn.ensemble.BaggingClassifier
    params: {estimator: {estimator: sklearn.tree.ExtraTreeClassifier, params: {max_features: ~}}}
  ecc-votes: {params: {score_by: null}}
  nnet-letter: {params: {average_weights: {literal: null}}}
""",
    )
    trees, bag = (resolve_method(config, name) for name in ("trees", "bag"))
    assert build_estimator(trees.estimator, trees.params).max_features is None
    assert build_estimator(bag.estimator, bag.params).estimator.max_features is None
    assert config["method_definitions"]["ecc-votes"]["params"] == {}
    assert config["method_definitions"]["nnet-letter"]["params"] == {"average_weights": None}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("name: a\nseed: 1\nname: b\n", "line 3: `name` was already given on line 1"),
        (
            "name: a\nhalving:\n  patience: 1\n  'patience': 2\n",
            "line 4: `patience` was already given on line 3",
        ),
        ("name: a\nx: [{a: 1, a: 2}]\n", "line 2: `a`"),
        *((text, "is empty") for text in ("", "# name: a\n", "---\n", "{}")),
    ],
)
def test_a_repeated_key_and_an_empty_file_are_errors(tmp_path, text, words):
    with pytest.raises(InputError, match=words):
        config_from(tmp_path, text)


def test_a_key_may_override_one_that_an_anchor_brings(tmp_path):
    text = "name: a\nmethod_definitions:\n  a: &a {estimator: a.A, title: A}\n  b: {<<: *a, title: B}\n"
    assert config_from(tmp_path, text)["method_definitions"]["b"] == {"estimator": "a.A", "title": "B"}


def test_a_built_in_name_is_the_users_if_they_give_its_source():
    own = {"rcv1subset1-repaired": {"path": "mine.csv"}, "rcv1subset2-repaired": {"top_features": 9}}
    definitions = load_config({"name": "a", "dataset_definitions": own})["dataset_definitions"]
    assert definitions["rcv1subset1-repaired"] == {"path": "mine.csv"}
    assert {"url", "repair"} < set(definitions["rcv1subset2-repaired"])


def test_an_experiment_extends_another_and_dots_stand_for_what_it_inherits(tmp_path):
    field = load_config({"extends": "field"})
    mine = config_from(
        tmp_path,
        """
name: mine
extends: field
methods: [mine, ..., blend]
method_definitions:
  mine: {estimator: sklearn.linear_model.Ridge}
""",
    )
    assert (field["name"], field["folds"], mine["folds"]) == ("field", 5, 5)
    assert mine["methods"] == ["mine", *field["methods"][1:], "blend"]
    assert all(resolve_method(mine, name) == resolve_method(field, name) for name in field["methods"])
    assert "hidden_layer_sizes" not in mine["method_definitions"]["ncem"]["search"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("extends: feild", "Did you mean 'field'"),
        ("extends: [field, paper]", "one experiment or file"),
        ("extends: loop.yaml", "extends itself"),
        ("extends: field\nfolds: 3", "overwrite those of 'field'"),
        ("development_datasets: [emotion]", "Did you mean 'emotions'"),
    ],
)
def test_a_faulty_extension_is_explained(tmp_path, monkeypatch, text, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "loop.yaml").write_text("extends: loop.yaml")
    with pytest.raises(InputError, match=words):
        config_from(tmp_path, text)


@pytest.mark.parametrize("name", ["ncem", "forest", "lift"])
def test_a_method_with_its_own_estimator_takes_nothing_from_the_built_in_one_of_its_name(name):
    own = {"estimator": "sklearn.ensemble.RandomForestClassifier"}
    assert load_config({"name": "a", "method_definitions": {name: own}})["method_definitions"][name] == own


@pytest.mark.parametrize(
    ("key", "name", "given", "cure"),
    [
        ("method_definitions", "ecc", {"estimator": "ncem_bench.LEAD"}, {"search": None}),
        (
            "method_definitions",
            "ml-knn",
            {"estimator": "sklearn.neighbors.KNeighborsClassifier"},
            {"search": {"n_neighbors": [1]}},
        ),
        ("dataset_definitions", "emotions", {"path": "mine.arff", "url": None}, {"labels": {"last": 6}}),
    ],
)
def test_a_definition_that_would_also_run_with_the_built_in_settings_must_say_which_it_wants(
    key, name, given, cure
):
    with pytest.raises(InputError, match=f"which also has {next(iter(cure))}"):
        load_config({"name": "a", key: {name: given}})
    found = load_config({"name": "a", key: {name: given | cure}})[key][name]
    assert found == {key: value for key, value in (given | cure).items() if value is not None}


def test_a_sweep_may_give_its_parameter_a_title():
    sweeps = {"ecc": {"n_chains": {"values": [1, 2], "title": "Chains"}}, "lift": {"C": [3]}}
    definitions = load_config({"name": "a", "sweeps": sweeps})["method_definitions"]
    assert definitions["ecc/n_chains=2"]["varies"]["title"] == "Chains"
    assert definitions["lift/C=3"]["params"] == {"C": 3} and "title" not in definitions["lift/C=3"]["varies"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("dataset_definitions: {a: {path: a.csv, test_path:b.csv, ignore:x0}}", "`test_path: b.csv`"),
        ("dataset_definitions: {a: {path: a.csv, ignore: x0, x1}}", "unknown key 'x1'"),
        ("dataset_definitions: {a: {path: a.csv, labels: {last:3}}}", "`last: 3`"),
        ("dataset_definitions: {a: {path: a.csv, types: {x0:nominal}}}", "`x0: nominal`"),
        ("dataset_definitions: {emotion: null}", "would remove an inherited value"),
        ("method_definitions: {ncem: {search: {learning_rat: null}}}", "would remove an inherited value"),
        ("method_definitions: {a: {estimator: a.A, per_label:true}}", "`per_label: true`"),
        ("conditions: {missing:0.5}", "`missing: 0.5`"),
        ("rope: {coverage:0.1}", "`coverage: 0.1`"),
        ("side_claims: {ecc-vote: null}", "would remove an inherited value"),
        ("only_fold:", "Did you mean 'only_folds'"),
    ],
)
def test_a_key_without_a_value_is_an_error_unless_it_removes_something(tmp_path, text, words):
    with pytest.raises(InputError, match=words):
        config_from(tmp_path, f"name: a\n{text}\n")


def test_a_null_may_name_a_known_key_that_is_not_set(tmp_path):
    text = "name: a\ncontrol:\ndatasets: [jura]\nside_claims: {ecc-votes: }\ndataset_definitions: {jura: {ignore: }}"
    config = config_from(tmp_path, text)
    assert "control" not in config
    assert "ignore" not in config["dataset_definitions"]["jura"]


def test_the_words_of_a_data_file_keep_their_spelling(tmp_path):
    (tmp_path / "a.csv").write_text("x,010,8,on,off\n1,1,5,no,yes\n1:30,2,6,yes,no\n90,3,7,no,null\n")
    text = f"""
name: a
dataset_definitions:
  a:
    path: {tmp_path}/a.csv
    labels: [on, off]
    label_values: {{positive: [no], negative: yes, unknown: [null]}}
    ignore: [010]
    missing: [1:30]
    conditions: {{missing: [0.50]}}
"""
    config = config_from(tmp_path, text)
    data = DataPlan.of("a", config).load()
    np.testing.assert_array_equal(data.Y, [[1, 0], [0, 1], [1, np.nan]])
    np.testing.assert_array_equal(data.X, [[1, 5], [np.nan, 6], [90, 7]])
    assert config["dataset_definitions"]["a"]["conditions"] == {"missing": [0.5]}
    arguments = build_parser().parse_args(["audit", "a.csv", "--read", "label_values={positive: [no, 1]}"])
    assert arguments.read == [("label_values", {"positive": ["no", 1]})]


@pytest.mark.parametrize("experiment", ["paper", "regression"])
def test_the_built_in_definitions_pass_the_schema_although_a_run_skips_them(experiment):
    task = task_of_experiment(load_config({"extends": experiment}))
    check_schema(default_config() | task.defaults, already_checked={})


def test_a_definition_is_checked_again_if_only_the_type_of_a_value_changes():
    before, after = (
        default_config() | {"method_definitions": {"lift": {"revision": value}}} for value in (1, True)
    )
    check_schema(before, already_checked={})
    with pytest.raises(InputError, match="revision"):
        check_schema(after, already_checked=before)
