# One fold of the paper's recipe for its two energy models, with the seed for development: see faithful_samples.py.
name: faithful-trial
extends: faithful
seed: 1
only_folds: [0]
datasets: [emotions, enron]
methods: [crbm-faithful, ncem-faithful]
reuse: null
