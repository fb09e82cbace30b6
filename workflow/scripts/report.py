from importlib import import_module
from pathlib import Path

from ncem_bench.experiment import jobs

module, function = snakemake.params.step.split(".")
with jobs.job(snakemake.log[0], f"writing {snakemake.output[0]}"):
    getattr(import_module(f"ncem_bench.report.{module}"), function)(Path(snakemake.output[0]).parent)
