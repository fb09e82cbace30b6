from pathlib import Path

from ncem_bench.experiment import gather, jobs
from ncem_bench.files import read_json

with jobs.job(snakemake.log[0], "gathering the scores"):
    parts = {table: list(map(read_json, paths)) for table, paths in snakemake.input.items()}
    gather.write_results(snakemake.params.experiment, parts, Path(snakemake.output[0]).parent)
