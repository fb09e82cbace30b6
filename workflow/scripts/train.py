from ncem_bench.experiment import jobs

inputs, params = snakemake.input, snakemake.params
with jobs.job(snakemake.log[0], params.what, snakemake.threads):
    base = inputs.base or params.inherited.value
    jobs.train(inputs.data, inputs.split, params.task, params.folds, snakemake.output[0], base)
