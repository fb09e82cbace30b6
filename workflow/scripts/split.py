from ncem_bench.experiment import jobs

with jobs.job(snakemake.log[0], f"splitting '{snakemake.params.name}'"):
    jobs.split(snakemake.input[0], snakemake.params.settings, snakemake.output[0])
