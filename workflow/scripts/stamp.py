from ncem_bench.experiment import jobs

with jobs.job(snakemake.log[0], "recording the plan"):
    jobs.stamp(snakemake.params.fits, snakemake.output[0])
