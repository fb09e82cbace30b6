from ncem_bench.experiment import gather, jobs
from ncem_bench.files import read_json

with jobs.job(snakemake.log[0], "gathering the scores"):
    for table, output in snakemake.output.items():
        gather.gather(list(map(read_json, snakemake.input)), table, output)
