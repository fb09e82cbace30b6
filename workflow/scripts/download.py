from ncem_bench.experiment import jobs

params = snakemake.params
with jobs.job(snakemake.log[0], f"downloading '{params.name}'"):
    jobs.download(params.definition.value, params.mirror.value, snakemake.output[0])
