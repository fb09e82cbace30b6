# From this folder:
#   ncem export study.yaml --output exported
#   python outside.py
#   ncem run study.yaml --cores 2
name: study
datasets: [synthetic-dense, synthetic-sparse]
methods: [refine, br-logistic, ecc, kernel-ridge, outside]
control: refine
folds: 3
repeats: 2
validation_rows: 60
metrics: [average_precision, precision_at_3, micro_f1, cardinality_error]

metric_definitions:
  cardinality_error: {function: refine.cardinality_error, takes: labels, better: lower, title: Cardinality error}

method_definitions:
  refine:
    title: $\rho$-Net
    estimator: ncem_bench.TorchClassifier
    params: {module: refine.RefineNet, max_epochs: 40, learning_rate: 0.005}
    search: {module__dropout: [0.1, 0.4]}
  outside:
    title: Nearest neighbours
    scores: theirs/{dataset}/repeat-{repeat}-fold-{fold}.csv

ablations:
  refine:
    no refinement: {module__refine: false}

sweeps:
  refine:
    module__width: [4, 16, 64]
