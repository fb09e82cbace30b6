from pathlib import Path

from ncem_bench.experiment import jobs

with jobs.job(snakemake.log[0], f"writing {snakemake.output[0]}", imports=jobs.REPORT_MODULES):
    from ncem_bench.experiment.reporting import rebuild

    rebuild(Path(snakemake.output[0]).parent, snakemake.params.part)
