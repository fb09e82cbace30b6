# Every method on one data set from each collection, with searches that the NCEM paper does not constrain.
# `boomer` needs `pip install ".[boomer]"`.
name: field
extends: paper
folds: 5
# Half the default, to bound the cost: a small data set is searched on fewer inner folds, by every method alike.
validation_rows: 250
datasets:
  [scene, emotions, yeast, medical, enron, rcv1subset1-repaired, bibtex, corel5k, corel16k001, birds, slashdot,
   cal500, flags, foodtruck, langlog, ohsumed, stackex-chess]
# The other six are a check: their scores are looked at only in a final run.
development_datasets:
  [scene, emotions, yeast, medical, enron, rcv1subset1-repaired, bibtex, corel5k, corel16k001, birds, slashdot]
methods:
  [blend, ncem-exact, mlp, kernel-ridge, forest, boomer, c-gmvae, br-logistic, ml-knn, rakel,
   ecc, lead, lift, crbm, nnet, ncem]
metrics: [average_precision, ranking_loss, micro_f1, macro_auc]

method_definitions:
  ecc: &penalties
    search: {relative_C: [0.3, 1, 3, 10, 30, 100, 300]}
  lead: *penalties
  lift:
    search:
      ratio: [0.05, 0.1, 0.2, 0.4]
      C: [0.01, 0.1, 1.0]
  # NCEM and NNet get the same layers, and both may choose no weight decay.
  crbm:
    search:
      learning_rate: [0.006, 0.02, 0.07, 0.25]
      weight_decay: &decays [0.0, 0.0005, 0.005]
      n_components: null
  ncem:
    search:
      learning_rate: [0.02, 0.07, 0.25, 0.7]
      weight_decay: *decays
      hidden_layer_sizes: null
  nnet:
    search:
      weight_decay: [0.0, 0.00003, 0.0001, 0.0005, 0.002, 0.005]
      hidden_layer_sizes: null
  boomer:
    search:
      boomer__shrinkage: [0.1, 0.3, 0.6]
      boomer__l2_regularization_weight: [1.0, 10.0]
