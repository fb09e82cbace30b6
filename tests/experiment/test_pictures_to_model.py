"""Pictures in an experiment, in `ncem train`, and as new rows of a model file."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pictures import draw, write_image_encoder, write_pictures
from PIL import Image
from project import Project

import ncem_bench as nb
from ncem_bench.errors import ConfigError
from ncem_bench.files import read_json

pytest.importorskip("transformers", reason="needs the `embedding` extra")

OWN_READER = '''
import numpy as np
from ncem_bench.data.inputs.pictures import open_picture
from ncem_bench.models.base import MultiLabelClassifier

class Colours(MultiLabelClassifier):
    """Blue, green and red, where some pixel is much more of that colour than of the others."""

    takes_images = True

    def _fit(self, X, Y):
        return self

    def predict_proba(self, X):
        pixels = [np.asarray(open_picture(path), float).reshape(-1, 3) for path in self._check_features(X).pictures]
        return np.array([(each - each.mean(1, keepdims=True)).max(0)[::-1] / 255 for each in pixels]).clip(0, 1)
'''
PHOTOS = {
    "path": "photos.csv",
    "labels": {"column": "tags"},
    "image": {"column": "file", "embedding": "encoder"},
}
TRAIN = ["train", "photos.csv", "--labels", "{column: tags}", "--image", "{column: file, embedding: encoder}"]


def new_project(folder):
    write_pictures(folder, 60).to_csv(folder / "photos.csv", index=False)
    write_image_encoder(folder / "encoder")
    (folder / "colours.py").write_text(OWN_READER)
    return Project(
        folder,
        datasets=["photos"],
        only_folds=[0],
        methods=["kernel-ridge"],
        dataset_definitions={"photos": PHOTOS},
        method_definitions={"colours": {"estimator": "colours.Colours"}},
    )


@pytest.fixture(scope="module", autouse=True)
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def project(tmp_path):
    return new_project(tmp_path / "project")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    project = new_project(tmp_path_factory.mktemp("trained"))
    assert "60 rows, pictures and 3 labels" in project.ncem(*TRAIN, "-m", "kernel-ridge", "-o", "photos.ncem")
    write_pictures(project.folder / "new", 10, seed=1).to_csv(project.folder / "new/table.csv", index=False)
    return project


def test_a_changed_picture_is_trained_on_again_and_a_moved_folder_is_not(project):
    project.config["methods"] = ["kernel-ridge", "colours", "both"]
    project.config["method_definitions"]["both"] = {"blend": ["kernel-ridge", "colours"]}
    results = project.run()
    assert (results.folds.average_precision > 0.95).all()
    assert (
        read_json(project.folder / "results/mine/provenance.json")["embeddings"]["photos"]["image"]["size"]
        == 32
    )

    (project.folder / "store").mkdir()
    shutil.move(project.folder / "photos", project.folder / "store/photos")
    with pytest.raises(ConfigError, match=r"(?s)60 rows.*photos.csv, line 2: .*and 50 more"):
        project.run()
    project.config["dataset_definitions"] = {
        "photos": PHOTOS | {"image": PHOTOS["image"] | {"folder": "store"}}
    }
    # A user's own code is trained again when any file that it opened has gone.
    assert ("photos", "kernel-ridge") not in project.trained_by(replacing=True)
    project.config["only_folds"] = [0, 1]
    assert len(project.trained_by()) == 3  # `colours` opens the files where they now are.

    draw(["red"], np.random.default_rng(9)).save(project.folder / "store/photos/7.png")
    assert len(project.trained_by()) == 3


def test_a_method_and_data_that_do_not_suit_are_refused(project):
    project.config["dataset_definitions"] = {
        "photos": PHOTOS | {"image": {"column": "file", "embedding": False}},
        "table": {"path": "my data.csv", "labels": {"last": 3}},
    }
    with pytest.raises(ConfigError, match="'kernel-ridge' needs features, and data set 'photos' gives"):
        project.run()
    project.config |= {"datasets": ["table"], "methods": ["colours"]}
    with pytest.raises(ConfigError, match="'colours' reads pictures, and data set 'table' names no `image`"):
        project.run()
    assert "reads pictures" in project.ncem("train", "--config", "my config.yaml", "-o", "m.ncem", code=2)


def test_a_model_that_reads_pictures_itself_predicts_without_the_frozen_one(project):
    project.ncem("train", "--config", "my config.yaml", "-m", "colours", "-o", "m.ncem")
    shutil.rmtree(project.folder / "encoder")
    project.ncem("predict", "m.ncem", "photos.csv", "--tags", "--ignore-labels", "-o", "out.csv", "--trust")
    answers, table = (pd.read_csv(project.folder / name) for name in ("out.csv", "photos.csv"))
    assert answers.iloc[:, -1].tolist() == table.tags.tolist()


def test_export_writes_the_features_of_the_pictures(project):
    project.ncem("export", "my config.yaml", "-o", "out")
    exported = pd.read_csv(next((project.folder / "out").rglob("train.csv")))
    np.testing.assert_allclose(exported.filter(like="picture").std(ddof=0), np.ones(32))
    assert "has pictures, which --raw" in project.ncem(
        "export", "my config.yaml", "--raw", "-o", "raw", code=2
    )


def test_a_table_in_another_folder_a_plain_folder_and_a_frame_give_the_same_answers(trained):
    new = trained.folder / "new"
    trained.ncem("predict", "photos.ncem", "new/table.csv", "--tags", "--ignore-labels", "-o", "table.csv")
    expected, table = pd.read_csv(trained.folder / "table.csv"), pd.read_csv(new / "table.csv")
    assert expected.file.tolist() == table.file.tolist()
    assert expected.iloc[:, -1].tolist() == table.tags.tolist()
    scores = expected.filter(like="_score")

    (new / "photos/notes.txt").write_text("not a picture")
    (new / "photos/._0.png").write_text("as macOS leaves them")
    for _ in range(2):  # The second time, the output is in the folder already.
        trained.ncem("predict", "photos.ncem", "new/photos", "-o", "new/photos/answers.csv")
    answers = pd.read_csv(new / "photos/answers.csv")
    assert answers.file.tolist() == [f"new/{name}" for name in table.file]
    np.testing.assert_allclose(answers.filter(like="_score"), scores, atol=1e-4)

    trained.ncem("predict", "photos.ncem", "new/photos/3.png", "--top", "1", "-o", "one.csv")
    assert pd.read_csv(trained.folder / "one.csv").id.tolist() == ["new/photos/3.png"]

    table.assign(file=table.file.str.removeprefix("photos/"))[["file"]].to_csv(
        trained.folder / "bare.csv", index=False
    )
    assert "--image-folder" in trained.ncem("predict", "photos.ncem", "bare.csv", "-o", "out.csv", code=2)
    trained.ncem("predict", "photos.ncem", "bare.csv", "--image-folder", "new/photos", "-o", "out.csv")
    np.testing.assert_allclose(
        pd.read_csv(trained.folder / "out.csv").filter(like="_score"), scores, atol=1e-4
    )

    model = nb.load_model(trained.folder / "photos.ncem")
    frame = pd.DataFrame({"file": [new / name for name in table.file]})
    np.testing.assert_allclose(model.decision_function(frame), scores, atol=1e-4)
    np.testing.assert_allclose(model.decision_function(new / "photos"), scores, atol=1e-4)


def test_a_guarantee_on_pictures_is_calibrated_and_measured(trained):
    said = trained.ncem(*TRAIN, "-m", "kernel-ridge", "--recall", "0.8", "-o", "promising.ncem")
    n_aside = int(re.search(r"(\d+) rows are set aside", said)[1])
    assert f"on {60 - n_aside} rows, pictures" in said
    model = nb.load_model(trained.folder / "promising.ncem")
    table = trained.folder / "new/table.csv"
    true_tags = [set(tags.split("|")) for tags in pd.read_csv(table).tags]
    answers = model.predict_table(table, ignore_labels=True)
    recalls = [answers.loc[row, sorted(tags)].mean() for row, tags in enumerate(true_tags)]
    quality = model.evaluate(table).set_index("metric")["value"]
    assert quality["promised_recall"] == 0.8
    assert quality["measured_recall"] == pytest.approx(np.mean(recalls))


def test_a_folder_with_a_broken_picture_or_with_none_is_refused(trained, tmp_path):
    assert "has no pictures" in trained.ncem(
        "predict", "photos.ncem", str(tmp_path), "-o", "none.csv", code=2
    )
    shutil.copy(trained.folder / "photos/0.png", tmp_path)
    (tmp_path / "phone.heic").write_bytes(b"\0\0\0\x18ftypheic")
    assert "phone.heic is not a JPEG" in trained.ncem(
        "predict", "photos.ncem", str(tmp_path), "-o", "none.csv", code=2
    )
    assert not (trained.folder / "none.csv").exists()


def test_evaluate_leaves_out_a_training_picture_under_another_name(trained):
    table, training = (pd.read_csv(trained.folder / name) for name in ("new/table.csv", "photos.csv"))
    Image.open(trained.folder / "photos/5.png").save(trained.folder / "new/copy.bmp")
    pd.concat([table, training[5:6].assign(file="copy.bmp")]).to_csv(
        trained.folder / "new/more.csv", index=False
    )
    assert "On 10 rows" in trained.ncem("evaluate", "photos.ncem", "new/more.csv", "-o", "quality.csv")


def test_a_model_of_pictures_numbers_and_text_predicts_after_its_project_has_moved(project, tmp_path):
    table = pd.read_csv(project.folder / "photos.csv")
    rng = np.random.default_rng(0)
    weight, pet = rng.normal(size=60), rng.choice(["cat", "dog"], 60)
    tags = table.tags + np.where(weight > 0, "|heavy", "") + np.where(pet == "cat", "|feline", "")
    table.assign(weight=weight, caption=pet, tags=tags).to_csv(project.folder / "photos.csv", index=False)
    project.ncem(*TRAIN, "--text", "caption", "-o", "m.ncem")
    project.folder = Path(shutil.move(project.folder, tmp_path / "elsewhere"))
    project.ncem("evaluate", "m.ncem", "photos.csv", "--include-seen", "-o", "quality.csv")
    quality = pd.read_csv(project.folder / "quality.csv").set_index("metric").value
    assert quality.filter(regex=r"^f1\[").size == 5
    assert quality.filter(regex=r"^f1\[").min() > 0.85
