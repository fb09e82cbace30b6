from ncem_bench.experiment import jobs

inputs, params = snakemake.input, snakemake.params
with jobs.job(snakemake.log[0], params.what, snakemake.threads):
    jobs.train(inputs.data, inputs.split, params.task, params.folds, snakemake.output[0], inputs.base or None)
