# NCEM, CRBM and NNet as the paper's Section V describes them, on its 15 data sets: see docs/replication.md.
name: faithful
extends: paper
# The last three have our departures. They and the first three are not trained again.
methods: [ecc, lead, lift, crbm-faithful, nnet-faithful, ncem-faithful, crbm, nnet, ncem]
reuse: [results/reference/paper]

# For `ncem run faithful side_claims`: two of our departures, added in turn. The third, an epoch that is chosen on
# validation rows, gives `ncem`.
side_claims:
  ncem-no-pretraining: null
  ncem-3-layers: null
  ecc-votes: null
  # To bound the cost, the first runs on development sets of fewer than 7,000 rows, and the second of fewer than 3,000.
  ncem-faithful-probabilities: [scene, emotions, yeast, medical, enron, rcv1subset1, corel5k]
  ncem-faithful-averaged: [scene, emotions, yeast, medical, enron]

method_definitions:
  # The same weights, and the scores that ever more samples would tend to.
  ncem-faithful-probabilities:
    title: NCEM (faithful) with averaged probabilities
    settings_from: ncem-faithful
    params: &probabilities {score_by: probabilities, n_chains: 10, n_gibbs_steps: 120}
  ncem-faithful-averaged:
    title: NCEM (faithful) with averaged probabilities and weights
    settings_from: ncem-faithful
    params: {<<: *probabilities, average_weights: true}
