name: targets
folds: 2
validation_rows: 10
datasets: [amounts]
methods: [linear, lasso, mix]
conditions: {missing: [0.2]}
dataset_definitions:
  amounts: {path: amounts.csv, targets: [u, v]}
method_definitions:
  lasso: {estimator: sklearn.linear_model.Lasso, params: {alpha: 0.1}}
  mix: {blend: [linear, lasso]}
