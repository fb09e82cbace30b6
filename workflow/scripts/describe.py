from pathlib import Path

from ncem_bench.experiment import jobs

params = snakemake.params
with jobs.job(snakemake.log[0], "describing the data sets", imports=jobs.DATA_MODULES):
    from ncem_bench.experiment.gather import describe_datasets

    describe_datasets(params.datasets.value, params.descriptions, Path(snakemake.output[0]).parent)
