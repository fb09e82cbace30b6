# NCEM, CRBM and NNet as the paper's Section V describes them, on nine of its data sets: see docs/replication.md.
name: faithful
datasets: [scene, emotions, yeast, medical, enron, rcv1subset1, bibtex, corel5k, corel16k001]
# The last three have our departures. They and the first three are not trained again.
methods: [ecc, lead, lift, crbm-faithful, nnet-faithful, ncem-faithful, crbm, nnet, ncem]
reuse: [results/reference/paper]
side_claims: null

# Two of our departures, added in turn. The third, an epoch chosen on validation rows, gives `ncem`.
ablations:
  ncem-faithful:
    probabilities: &probabilities
      {settings_from: ncem-faithful, score_by: probabilities, n_chains: 10, n_gibbs_steps: 120}
    probabilities and averaged weights: {<<: *probabilities, average_weights: true}
