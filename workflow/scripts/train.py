from ncem_bench.experiment import jobs, training

params, log = snakemake.params, snakemake.log[0]
fit, needs_validation = params.fit.value, params.scoring.value.needs_validation
with jobs.job(log, str(fit), snakemake.threads):
    training.train(fit, params.folds, needs_validation, params.minutes.value, snakemake.output[0], log)
