from ncem_bench.experiment import evaluate, jobs

inputs, params = snakemake.input, snakemake.params
with jobs.job(snakemake.log[0], f"scoring '{params.name}'"):
    evaluate.evaluate_dataset(
        params.name, inputs.data, inputs.split, params.sources.value, params.folds, snakemake.output[0]
    )
