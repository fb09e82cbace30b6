from ncem_bench.experiment.running import jobs

with jobs.job(snakemake.log[0], f"scoring '{snakemake.wildcards.dataset}'", jobs.TABLE_MODULES):
    from ncem_bench.experiment.scoring.dataset import score_dataset
    from ncem_bench.files import write_json

    write_json(
        snakemake.output[0], score_dataset(snakemake.params.tables.value, snakemake.params.measures.value)
    )
