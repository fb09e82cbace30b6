from pathlib import Path

from ncem_bench.experiment import jobs

with jobs.job(snakemake.log[0], "gathering the scores", imports=jobs.DATA_MODULES):
    from ncem_bench.experiment.gather import write_results
    from ncem_bench.files import read_json

    parts = {table: list(map(read_json, paths)) for table, paths in snakemake.input.items()}
    write_results(snakemake.params.experiment, parts, Path(snakemake.output[0]).parent)
