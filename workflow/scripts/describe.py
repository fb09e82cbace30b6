from ncem_bench.experiment import gather, jobs

with jobs.job(snakemake.log[0], "describing the data sets"):
    gather.describe_datasets(list(snakemake.input.data), snakemake.params.descriptions, snakemake.output[0])
