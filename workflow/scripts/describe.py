from ncem_bench.experiment.running import console, jobs

with jobs.job(snakemake.log[0], "describing the data sets", jobs.TABLE_MODULES, snakemake.output[0]):
    from ncem_bench.experiment.scoring.publishing import publish_dataset_files

    console.say(f"datasets.csv and audit.csv are in {publish_dataset_files(snakemake.params.plan.value)}")
