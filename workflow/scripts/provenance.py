from ncem_bench.experiment import jobs
from ncem_bench.planning.provenance import write_provenance

with jobs.job(snakemake.log[0], "recording the provenance"):
    write_provenance(snakemake.params.experiment, list(snakemake.input.data), snakemake.output[0])
