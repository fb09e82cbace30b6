name: old
folds: 2
validation_rows: 10
datasets: [table]
methods: [br-logistic, crbm, own, mix, theirs]
side_claims: {short: all}
ablations:
  crbm:
    last weights: {settings_from: crbm, average_weights: false}
sweeps:
  br-logistic: {relative_C: [2]}
dataset_definitions:
  table: {path: table.csv, labels: {last: 3}}
method_definitions:
  crbm: {params: {max_epochs: 4, learning_rate: 0.05, weight_decay: 0.0005}, search: {n_components: [3, 5]}}
  short: {settings_from: crbm, params: {max_epochs: 2}}
  own: {estimator: own.LeastSquares}
  mix: {blend: [br-logistic, own]}
  theirs: {scores: "theirs/fold-{fold}.csv"}
