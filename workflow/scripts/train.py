from ncem_bench.experiment import jobs

params, log = snakemake.params, snakemake.log[0]
fit, needs_validation = params.fit.value, params.scoring.value.needs_validation
with jobs.job(log, str(fit), snakemake.threads, imports=jobs.training_modules(fit)):
    from ncem_bench.experiment.training import train

    train(fit, params.folds, needs_validation, params.minutes.value, snakemake.output[0], log)
