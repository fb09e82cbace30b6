from ncem_bench.experiment.running import jobs

with jobs.job(snakemake.log[0], "gathering the scores", jobs.TABLE_MODULES):
    from ncem_bench.experiment.scoring.gather import write_results
    from ncem_bench.files import read_json

    plan = snakemake.params.plan.value
    write_results(plan, dict(zip(plan.repeats, map(read_json, snakemake.input), strict=False)))
