from ncem_bench.experiment import jobs
from ncem_bench.planning.provenance import write_provenance

inputs = snakemake.input
with jobs.job(snakemake.log[0], "recording the provenance"):
    write_provenance(snakemake.params.experiment, list(inputs.data), list(inputs.splits), snakemake.output[0])
