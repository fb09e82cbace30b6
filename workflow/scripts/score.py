from ncem_bench.experiment import jobs

params = snakemake.params
with jobs.job(snakemake.log[0], f"scoring '{params.data.value.name}'", imports=jobs.DATA_MODULES):
    from ncem_bench.experiment.evaluate import write_part

    write_part(params.data.value, params.fits.value, params.scoring.value, snakemake.output[0])
