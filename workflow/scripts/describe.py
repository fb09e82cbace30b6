from ncem_bench.experiment import evaluate, jobs

with jobs.job(snakemake.log[0], "describing the data sets"):
    evaluate.describe_datasets(list(snakemake.input.data), snakemake.params.descriptions, snakemake.output[0])
