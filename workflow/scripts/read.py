from ncem_bench.experiment.running.starting import start_job

start_job()

from ncem_bench.experiment.plan.label_size import check_fits_suit_labels
from ncem_bench.experiment.running import jobs
from ncem_bench.experiment.running.memory import attempts_file
from ncem_bench.experiment.running.preparing import prepare

repeats, log = snakemake.params.repeats.value, snakemake.log[0]
with jobs.job(log, f"reading '{repeats[0].name}'", snakemake.output[0], attempts_file(repeats[0], "read")):
    prepare(repeats, log)

# This failure is the config's and not the data's, so it stops the run.
with jobs.job(log, f"planning for '{repeats[0].name}'"):
    check_fits_suit_labels(snakemake.params.fits.value)
