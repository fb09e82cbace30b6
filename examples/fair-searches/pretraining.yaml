# NCEM with each kind of pre-training and with none, each with the same search of its own.
# See "The DBM and the autoencoders" in docs/replication.md.
name: fair-pretraining
extends: development
datasets: [scene, yeast, enron, slashdot]
methods: [ncem, autoencoders, no-pretraining]
method_definitions:
  autoencoders:
    estimator: ncem_bench.NCEM
    params: {pretraining: autoencoder}
    search: &as_ncem
      learning_rate: [0.02, 0.07, 0.25, 0.7]
      weight_decay: [0.0, 0.0005, 0.005]
  no-pretraining:
    estimator: ncem_bench.NCEM
    params: {pretrain_epochs: 0}
    search: *as_ncem
