from ncem_bench.experiment import evaluate, jobs

with jobs.job(snakemake.log[0], "gathering the scores"):
    for table, output in snakemake.output.items():
        evaluate.gather(list(snakemake.input), table, output)
