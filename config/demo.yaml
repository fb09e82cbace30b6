# The whole workflow on three small sets that need no download. To be quick it uses three folds, small
# networks and little search, so it shows how things work and not which method is best.
name: demo
extends: paper
folds: 3
datasets: [digits-segments, synthetic-sparse, synthetic-dense]
methods: [ecc, lead, lift, crbm, nnet, ncem, br-logistic, kernel-ridge, mlp, ncem-exact]
validation_rows: 60

method_definitions:
  crbm:
    params: {n_components: 50, max_epochs: 30, learning_rate: 0.05}
  nnet:
    params: {hidden_layer_sizes: [100], n_components: 50, max_epochs: 30}
    search: {weight_decay: [0.0005, 0.005]}
  ncem:
    params: {hidden_layer_sizes: [100], n_components: 50, max_epochs: 30, learning_rate: 0.05}
  mlp: &small
    params: {hidden_layer_sizes: [128], n_members: 2, max_epochs: 30}
    search: {input_dropout: [0.0, 0.2]}
  ncem-exact: *small
