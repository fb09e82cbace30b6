# The run that plain `snakemake --cores N` makes. As shipped, it is the paper's experiment.
# This file is yours to edit. No other experiment changes with it. docs/configuration.md lists every key.

# The results go to results/<name>/.
name: paper

# Three dots stand for the paper's 15 data sets: scene, emotions, yeast, medical, enron, rcv1subset1 to 5, bibtex,
# corel5k, and corel16k001 to 003. Write [..., mine] to add one, or [emotions, mine] to run just those two.
# Define your own in datasets.yaml.
datasets: [...]

# Define your own in methods.yaml. With one of those in this list, the three dots above stand for the repaired rcv1
# sets, since the paper's five are corrupt.
methods: [ecc, lead, lift, crbm, nnet, ncem]

# Cross-validation. For a quick trial, add the line `only_folds: [0]`.
folds: 10
seed: 0

# The metrics that get tables, tests and figures. folds.csv has most others too.
metrics: [ranking_loss, coverage, average_precision, micro_f1, micro_f1_at_half]

# How scores become labels. With `listed`, each metric above gets the threshold that suits it on validation rows.
# With `half`, probabilities are cut at 0.5.
decide_for: listed

# With a GPU, write `cuda`.
device: cpu
