from pathlib import Path

from ncem_bench.experiment import jobs, reporting

with jobs.job(snakemake.log[0], f"writing {snakemake.output[0]}"):
    reporting.rebuild(Path(snakemake.output[0]).parent, snakemake.params.part)
