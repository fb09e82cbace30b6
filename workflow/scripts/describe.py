from ncem_bench.experiment.running import jobs

with jobs.job(snakemake.log[0], "describing the data sets", jobs.TABLE_MODULES, snakemake.output[0]):
    from ncem_bench.experiment.scoring.gather import describe_datasets

    describe_datasets(snakemake.params.plan.value)
