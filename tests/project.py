"""A user's working folder, and experiments in it: in this process, or through Snakemake."""

import io
import subprocess
import sys
import warnings
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path

import pandas as pd
import yaml
from forked import run_module
from toy import make_problem

from ncem_bench import run_experiment
from ncem_bench.cli import main
from ncem_bench.cli.run import snakemake_command
from ncem_bench.own_code import fresh_imports
from ncem_bench.results.files import read_table

ROOT = Path(__file__).parents[1]

OWN_METHOD = """
import os, pathlib, time
import numpy as np
from sklearn.base import BaseEstimator

class Noisy(BaseEstimator):
    def __init__(self, noise=0.1, fail=False):
        self.noise, self.fail = noise, fail

    def fit(self, X, Y):
        if self.fail == "raises" or (self.fail == "at first" and not os.path.exists("mended")):
            raise RuntimeError("out of luck")
        if self.fail == "dies":
            os.kill(os.getpid(), 9)
        while self.fail == "hangs":
            time.sleep(1)
        while os.path.exists("hold") and list(pathlib.Path("results").rglob("fold-0.npz")):
            pathlib.Path("held").touch()
            time.sleep(0.05)
        self.weights_ = np.linalg.lstsq(X, Y)[0] + self.noise * np.random.normal(size=(X.shape[1], Y.shape[1]))

    def decision_function(self, X):
        return X @ self.weights_
"""


def run_snakemake(command, folder):
    """`command` comes from `snakemake_command`. Return the exit code and the output."""
    assert command[1:3] == ["-m", "snakemake"]
    return run_module("snakemake", command[3:], folder)


def write_csv(path, seed=0):
    X, Y = make_problem(rows=90, features=4, labels=3, seed=seed)
    pd.concat([pd.DataFrame(X).add_prefix("x"), pd.DataFrame(Y).add_prefix("y")], axis=1).to_csv(
        path, index=False
    )


class Project:
    def __init__(self, folder, **config):
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        write_csv(folder / "my data.csv")
        (folder / "own.py").write_text(OWN_METHOD)
        self.config = {
            "name": "mine",
            "folds": 3,
            "validation_rows": 10,
            "datasets": ["table"],
            "methods": ["noisy"],
            "dataset_definitions": {"table": {"path": "my data.csv", "labels": {"last": 3}}},
            "method_definitions": {"noisy": {"estimator": "own.Noisy"}},
        } | config

    @contextmanager
    def entered(self):
        """Work in the folder as a new process would, and keep what is printed as `output`."""
        (self.folder / "my config.yaml").write_text(yaml.safe_dump(self.config))
        printed, path = io.StringIO(), list(sys.path)
        sys.path_importer_cache.clear()
        try:
            with chdir(self.folder), redirect_stdout(printed), redirect_stderr(printed):
                yield
        finally:
            self.output, sys.path[:] = printed.getvalue(), path

    def run(self, *, report=False, side_claims=False, fails=False):
        with self.entered(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".* of the fits did not finish")
            results = run_experiment("my config.yaml", keep_going=fails, side_claims=side_claims)
            assert fails == (not results.status.status.isin(["done", "reused"]).all())
            if report:
                results.write_report()
        return results

    def command(self, *words, cores=1):
        (self.folder / "my config.yaml").write_text(yaml.safe_dump(self.config))
        return [
            sys.executable,
            "-m",
            "ncem_bench.cli",
            "run",
            "my config.yaml",
            "--cores",
            str(cores),
            *words,
        ]

    def ncem_run(self, *words, cores=1, code=0):
        """The command as a user types it, in a new Python."""
        command = self.command(*words, cores=cores)
        done = subprocess.run(
            command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=540
        )
        assert done.returncode == code, done.stdout
        return done.stdout

    def workflow(self, *words, cores=1, code=0):
        """What `ncem_run` starts, but two seconds sooner."""
        with self.entered():
            command = snakemake_command("my config.yaml", str(cores), list(words))
        found, self.output = run_snakemake(command, self.folder)
        assert found == code, self.output
        return self.output

    def ncem(self, *words, code=0):
        with self.entered(), fresh_imports():
            found = main(words)
        assert found == code, self.output
        return self.output

    def table(self, name):
        return read_table(self.folder / "results" / self.config["name"] / f"{name}.csv")

    def scores(self):
        return self.table("folds").drop(
            columns=["fit_seconds", "fit_cpu_seconds", "predict_seconds", "peak_mb"]
        )

    def fits(self):
        """Every stored fit, with the time at which it was written."""
        store = self.folder / "results" / "fits"
        return {
            (path.relative_to(store).parts, path.stat().st_mtime_ns) for path in store.rglob("fold-*.npz")
        }

    def trained_by(self, *targets, replacing=False, **options):
        """Run, through Snakemake if there are targets, and return the (data set, method) pairs that were trained."""
        before = self.fits()
        (self.workflow if targets else self.run)(*targets, **options)
        assert replacing or before <= self.fits()
        return {parts[:2] for parts, _ in self.fits() - before}
