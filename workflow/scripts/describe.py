from pathlib import Path

from ncem_bench.experiment import gather, jobs

params = snakemake.params
with jobs.job(snakemake.log[0], "describing the data sets"):
    gather.describe_datasets(params.datasets.value, params.descriptions, Path(snakemake.output[0]).parent)
