# The strongest methods on the splits that Mulan publishes, with the metrics that other papers report on them.
name: official
extends: paper
repeats: 3
validation_rows: 250
datasets: [bibtex-official, delicious-official, tmc2007-official, birds-official]
development_datasets: [bibtex-official, birds-official]
methods: [blend, ncem-exact, kernel-ridge, forest, br-logistic, mlp, c-gmvae]
metrics: [precision_at_1, precision_at_3, precision_at_5, example_f1, micro_f1, macro_f1]
decide_for: each
