name: labels
folds: 2
validation_rows: 10
datasets: [table]
methods: [br-logistic, own, mix]
conditions: {missing: [0.2], candidates: [2]}
dataset_definitions:
  table: {path: table.csv, labels: {last: 3}}
method_definitions:
  own: {estimator: own.LeastSquares}
  mix: {blend: [br-logistic, own]}
