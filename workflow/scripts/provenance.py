from pathlib import Path

from ncem_bench.experiment import gather, jobs
from ncem_bench.files import read_json

with jobs.job(snakemake.log[0], "recording the provenance"):
    parts = list(map(read_json, snakemake.input.parts))
    gather.write_record(snakemake.params.experiment, parts, Path(snakemake.output[0]).parent)
