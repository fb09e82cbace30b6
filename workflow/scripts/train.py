from ncem_bench.experiment.running.starting import start_job

start_job(snakemake.params.modules)

from ncem_bench.experiment.running import jobs
from ncem_bench.experiment.running.training import train_in_isolation

params, log = snakemake.params, snakemake.log[0]
fit = params.fit.value
with jobs.job(log, str(fit), snakemake.output[0]) as errors:
    errors += train_in_isolation(fit, params.folds, params.minutes, log, snakemake.threads)
