name: old
folds: 2
validation_rows: 10
datasets: [table]
methods: [br-logistic, crbm, ridge, own]
side_claims: {short: all}
dataset_definitions:
  table: {path: table.csv, labels: {last: 3}}
method_definitions:
  crbm:
    params: {max_epochs: 4}
    search: {n_components: [3, 5]}
  short: {settings_from: crbm, params: {max_epochs: 2}}
  ridge: {estimator: sklearn.linear_model.Ridge, search: {alpha: [1, 10]}}
  own: {estimator: own.LeastSquares}
