from ncem_bench.experiment.running import jobs

with jobs.job(snakemake.log[0], "writing the report", jobs.TABLE_MODULES):
    from pathlib import Path

    from ncem_bench.experiment.scoring.reporting import rebuild

    rebuild(Path(snakemake.output[0]).parent)
