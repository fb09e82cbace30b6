# Three methods that are not ours, beside one that is. From this folder: ncem run my-methods.yaml --cores 2
name: my-methods
folds: 3
datasets: [synthetic-sparse]
methods: [br-logistic, forest, rakel, neighbours]

method_definitions:
  forest:
    estimator: sklearn.ensemble.RandomForestClassifier
    params: {n_estimators: 50}
    search: {min_samples_leaf: [1, 3]}

  rakel:
    estimator: skmultilearn.ensemble.RakelD
    params:
      labelset_size: 3
      base_classifier:
        estimator: sklearn.linear_model.LogisticRegression
        params: {max_iter: 1000}

  neighbours:
    title: Neighbour vote
    estimator: neighbours.NeighbourVote
    search: {n_neighbours: [5, 15]}
