from ncem_bench.experiment.running.starting import start_job

start_job()

from ncem_bench.experiment.running import jobs
from ncem_bench.experiment.running.preparing import download

data, log = snakemake.params.data.value, snakemake.log[0]
with jobs.job(log, f"downloading '{data.name}'", snakemake.output[0]):
    download(data, log)
