# What every experiment starts from. docs/configuration.md describes each key.
# The default `datasets` are those of paper.yaml.
name: paper
seed: 0
folds: 10
split: random
repeats: 1

methods: [ecc, lead, lift, crbm, nnet, ncem]

metrics: [ranking_loss, coverage, average_precision, micro_f1, micro_f1_at_half]
alpha: 0.05
tune_for: average_precision
decide_for: listed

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
