from ncem_bench.experiment.running.starting import start_job

start_job()

from ncem_bench.experiment.running import jobs
from ncem_bench.experiment.running.memory import attempts_file
from ncem_bench.experiment.scoring.dataset import score_dataset
from ncem_bench.files import write_json

tables, measures = snakemake.params.tables.value, snakemake.params.measures.value
data = tables["folds"][0].data
with jobs.job(snakemake.log[0], f"scoring '{data.name}'", attempts=attempts_file(data, "score")):
    write_json(snakemake.output[0], score_dataset(tables, measures))
