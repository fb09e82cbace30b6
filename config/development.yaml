# One fold of each development set with the seed that is used for development: see docs/methods.md.
name: development
extends: field
seed: 1
only_folds: [0]
datasets: [scene, emotions, yeast, medical, enron, rcv1subset1-repaired, bibtex, corel5k, corel16k001, birds, slashdot]
# C-GMVAE would take longer than all of these together.
methods:
  [blend, ncem-exact, mlp, kernel-ridge, forest, boomer, br-logistic, ml-knn, rakel,
   ecc, lead, lift, crbm, nnet, ncem, ncem-autoencoder, dbm]
