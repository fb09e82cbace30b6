from ncem_bench.experiment.running import jobs

data, log = snakemake.params.data.value, snakemake.log[0]
with jobs.job(log, f"downloading '{data.name}'", outcome=snakemake.output[0]):
    from ncem_bench.experiment.running.preparing import download

    download(data, log)
