from ncem_bench.experiment import evaluate, jobs

params = snakemake.params
with jobs.job(snakemake.log[0], f"scoring '{params.data.value.name}'"):
    evaluate.write_part(params.data.value, params.fits.value, params.scoring.value, snakemake.output[0])
