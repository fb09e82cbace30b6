# From this folder: ncem run doubt.yaml --cores 2
name: doubt
folds: 3
validation_rows: 60
datasets: [synthetic-dense]
methods: [doubtful, br-logistic]
control: doubtful
metrics: [average_precision]
conditions: {missing: [0.5, 0.9]}
method_definitions:
  doubtful:
    estimator: ncem_bench.TorchClassifier
    params: {module: torch.nn.Linear, loss: doubt.Doubtful, learning_rate: 0.02, max_epochs: 20}
    search: {loss__guess: [0.1, 0.3]}
