from ncem_bench.experiment import jobs

with jobs.job(snakemake.log[0], f"reading '{snakemake.params.name}'", imports=jobs.DATA_MODULES):
    jobs.prepare(snakemake.params.definition.value, next(iter(snakemake.input), None), snakemake.output[0])
