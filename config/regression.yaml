# Multi-target regression on Mulan's 14 sets: see docs/regression.md.
name: regression
# Half the default, to bound the cost: a small data set is searched on fewer inner folds, by every method alike.
validation_rows: 250
datasets: [jura, enb, wq, edm, atp1d, oes97, slump, scpf, andro, atp7d, oes10, osales, sf1, sf2]
# The other six are a check: their scores are looked at only in a final run.
development_datasets: [jura, enb, wq, edm, atp1d, oes97, slump, scpf]
methods:
  [regression-blend, gaussian-exact, gaussian-ncem, single-target, stacking, regressor-chains, extra-trees, linear]
metrics: [arrmse, arrmse_mulan, energy_score, interval_coverage, interval_width]
