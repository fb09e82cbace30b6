from ncem_bench.experiment.running import jobs

repeats, log = snakemake.params.repeats.value, snakemake.log[0]
with jobs.job(log, f"reading '{repeats[0].name}'", jobs.TABLE_MODULES, snakemake.output[0]):
    from ncem_bench.experiment.running.preparing import prepare

    prepare(repeats, log)
