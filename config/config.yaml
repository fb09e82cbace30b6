# The paper's experiment, and the defaults of every other. docs/configuration.md describes each key.
# Data sets are defined in datasets.yaml and methods in methods.yaml.
name: paper
seed: 0
folds: 10
split: random
repeats: 1

datasets:
  [scene, emotions, yeast, medical, enron,
   rcv1subset1, rcv1subset2, rcv1subset3, rcv1subset4, rcv1subset5,
   bibtex, corel5k, corel16k001, corel16k002, corel16k003]
methods: [ecc, lead, lift, crbm, nnet, ncem]

# The metrics that get tables, tests and figures. folds.csv has most others too.
metrics: [ranking_loss, coverage, average_precision, micro_f1, micro_f1_at_half]
alpha: 0.05
# The difference in a metric that the Bayesian tests treat as none.
rope: 0.01
# The metric that chooses hyper-parameters and epochs, on validation rows.
tune_for: average_precision
# The metric for which scores are cut into labels, on validation rows. A config without `extends` has `listed`.
decide_for: micro_f1

# The search budget, the same for every method.
validation_rows: 500
max_candidates: 24
halving: {first_rung: 10, patience: 2}

device: cpu
precision: float32

# Variants for `snakemake side_claims`, and the data sets to run each on.
side_claims:
  ncem-no-pretraining: all
  ecc-votes: all
  ncem-3-layers: [scene, emotions, yeast, medical, enron, rcv1subset1, bibtex, corel5k, corel16k001]
