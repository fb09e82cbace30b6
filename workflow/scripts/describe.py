from ncem_bench.experiment.running.starting import start_job

start_job()

from ncem_bench.experiment.running import console, jobs
from ncem_bench.experiment.scoring.publishing import publish_dataset_files

with jobs.job(snakemake.log[0], "describing the data sets", snakemake.output[0]):
    console.say(f"datasets.csv and audit.csv are in {publish_dataset_files(snakemake.params.plan.value)}")
