"""The manual's pages: their figures, links and examples. What needs hours or a network is planned, and not run."""

import re
import runpy
import shlex
import shutil
import subprocess
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from pictures import write_image_encoder
from posts import make_posts
from project import ROOT, Project, run_snakemake
from transcripts import check_python_session, check_shell_session, write_shown_files

from ncem_bench import run_experiment
from ncem_bench.cli import build_parser, main
from ncem_bench.cli.run import snakemake_command
from ncem_bench.data import image_key
from ncem_bench.experiment.config.layers import Layers
from ncem_bench.experiment.config.loading import load_config
from ncem_bench.experiment.plan.experiment import Plan
from ncem_bench.own_code import fresh_imports

QUOTE = runpy.run_path(str(ROOT / "docs/quote.py"))
# A quoted file of examples/ has a test of its own.
QUOTED_FILE = re.compile(r"<!-- example .*?<!-- end -->", re.DOTALL)
BLOCK = re.compile(r"^```(yaml|python|pycon|sh|console)\n(.*?)^```", re.DOTALL | re.MULTILINE)
NAMED_FILE = re.compile(r"# (\S+\.(yaml|py))\n")
NEEDS_PUBLISHED_DATA = re.compile("results/reference|rcv1")

# The plain loader reads the one Python object in that file as a mapping.
NAVIGATION = yaml.load((ROOT / "mkdocs.yml").read_text(encoding="utf-8"), yaml.BaseLoader)["nav"]
TUTORIALS = next(section["Tutorials"] for section in NAVIGATION if "Tutorials" in section)


def examples_of(page):
    return BLOCK.findall(QUOTED_FILE.sub("", page.read_text(encoding="utf-8")))


def titles_and_subjects():
    things = {"p1": "flint", "p2": "pottery", "p3": "theatre", "p4": "forestry", "p5": "music"}
    places = {"p6": "Finland", "p7": "Lapland", "p8": "Estonia", "p9": "Sweden"}
    forms = ["A history of", "Notes on", "Studies of", "Early", "Modern", "A guide to", "Essays on"]
    rows = [
        (f"{form} {things[thing]} in {places[place]}", f"{thing}|{place}")
        for form, thing, place in product(forms, things, places)
    ]
    titles = pd.DataFrame(rows, columns=["title", "subjects"]).sample(frac=1, random_state=0)
    titles.insert(0, "id", range(1, len(titles) + 1))
    return titles, pd.DataFrame((things | places).items(), columns=["subject", "name"])


def write_the_readers_files():
    rng = np.random.default_rng(0)
    width, depth, noise = rng.normal(size=(3, 150)).round(3)
    survey = pd.DataFrame({"id": range(150), "width": width, "depth": depth})
    survey["shore"] = rng.choice(["sand", "rock"], 150)
    survey[["sea", "sky"]] = np.where(np.c_[width, depth] > noise[:, None], "yes", "no")
    soil = survey[["width", "depth"]].assign(Cd=width + noise, Co=depth - noise, Cu=width * depth)
    posts = make_posts(130)
    titles, subjects = titles_and_subjects()
    tables = {
        "titles": titles[:100],
        "new-titles": titles[100:],
        "subjects": subjects,
        "survey": survey[:100],
        "labelled": survey[100:],
        "new": survey[100:].drop(columns=["sea", "sky"]),
        "soil": soil[:60],
        "new-soil": soil[60:].drop(columns=["Cd", "Co", "Cu"]),
        "posts": posts[:100],
        "new-posts": posts[100:].drop(columns="tags"),
    }
    for name, table in tables.items():
        table.to_csv(f"{name}.csv", index=False)
    Path("examples").symlink_to(ROOT / "examples")


def write_the_tutorials_scripts():
    """Another page may run one of these, to get a tutorial's data."""
    for tutorial in TUTORIALS:
        for _, text in examples_of(ROOT / "docs" / tutorial):
            if text.startswith("# make_"):
                Path(NAMED_FILE.match(text)[1]).write_text(text, encoding="utf-8")


def use_a_tiny_image_model(folder, monkeypatch):
    """In place of the default one, which would be downloaded."""
    pytest.importorskip("transformers", reason="needs the `embedding` extra")
    monkeypatch.setattr(image_key, "DEFAULT_MODEL", write_image_encoder(folder / "model"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))


@cache
def plan_with_snakemake(*words):
    code, output = run_snakemake(snakemake_command("paper", "2", [*words, "--dry-run"]), Path.cwd())
    assert code == 0, output


def run_ncem(words):
    arguments, others = build_parser().parse_known_args(words)
    if arguments.command == "run":
        config = load_config(Layers.of_experiment(arguments.experiment))
        if any(config["dataset_definitions"][name].get("url") for name in config["datasets"]):
            assert Plan(config).tables["folds"]
        else:
            assert len(run_experiment(arguments.experiment).summary)
    else:
        assert not others
        assert NEEDS_PUBLISHED_DATA.search(" ".join(words)) or main(words) == 0


def run_command(program, *words):
    match Path(program).name:
        case "ncem":
            run_ncem(list(words))
        case "snakemake":
            plan_with_snakemake(*words)
        case "make":
            subprocess.run(["make", "--dry-run", *words], cwd=ROOT, check=True, capture_output=True)
        case "python" if Path(words[0]).is_file() and words[0].startswith("make_"):
            runpy.run_path(words[0], run_name="__main__")
        case "python":
            script = words[1].replace(".", "/") + ".py" if words[0] == "-m" else words[0]
            assert (ROOT / script).is_file()
        case "Rscript":
            if not shutil.which(program):
                pytest.skip("R is not installed")
            subprocess.run([program, *words], check=True)
        case installer:
            assert installer in ("pip", "source", "git")


@pytest.mark.parametrize("page", list(filter(examples_of, QUOTE["PAGES"])), ids=lambda path: path.name)
def test_a_pages_examples_run_in_order(page, tmp_path, monkeypatch):
    if page.name == "tag-pictures.md":
        use_a_tiny_image_model(tmp_path / ".cache", monkeypatch)
    # `forked` would count as the reader's own module, and pickle must find it.
    with Project(tmp_path).entered(), fresh_imports(spared=["forked"]):
        # A tutorial must work as it is written, with no file but those that it shows.
        if page.name not in TUTORIALS:
            write_the_readers_files()
            write_the_tutorials_scripts()
        write_shown_files(page.read_text(encoding="utf-8"))
        scope, defined = {}, {}
        for language, text in examples_of(page):
            if named := NAMED_FILE.match(text):
                Path(named[1]).write_text(text, encoding="utf-8")
            elif language == "yaml":
                # A fragment may name what one before it has defined.
                fragment = yaml.safe_load(text)
                load_config({"name": "fragment"} | defined | fragment)
                if text.startswith("# in config/datasets.yaml"):
                    defined |= fragment
            elif language == "python":
                exec(text, scope)
            elif language == "pycon":
                check_python_session(text, scope)
            elif language == "console":
                check_shell_session(text)
            else:
                for line in text.replace("\\\n", " ").splitlines():
                    run_command(*shlex.split(line, comments=True))


@pytest.mark.parametrize("page", QUOTE["PAGES"], ids=lambda path: path.name)
def test_a_page_quotes_current_figures_and_links_to_what_exists(page):
    text = page.read_text(encoding="utf-8")
    assert QUOTE["with_current_figures"](text) == text, f"{page.name} is out of date: run `make reference`"
    for path, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if heading:
            prose = BLOCK.sub("", target.read_text(encoding="utf-8"))
            titles = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
