# The paper's experiment with ExactNCEM and stronger baselines. It reuses the fits of the paper's run.
# `boomer` needs `pip install ".[boomer]"`.
name: extended
extends: paper
methods: [ecc, lead, lift, crbm, nnet, ncem, br-logistic, kernel-ridge, boomer, mlp, ncem-exact]
