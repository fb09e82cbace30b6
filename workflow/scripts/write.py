from ncem_bench.experiment.running.starting import start_job

start_job()

from ncem_bench.experiment.running import jobs
from ncem_bench.experiment.scoring.publishing import publish_report, publish_results
from ncem_bench.files import read_json

with jobs.job(snakemake.log[0], "writing the results", snakemake.output[0]):
    plan = snakemake.params.plan.value
    if snakemake.input:
        scores = dict(zip(plan.repeats, map(read_json, snakemake.input), strict=True))
        publish_results(plan, scores, snakemake.params.with_report)
    else:
        publish_report(plan)
