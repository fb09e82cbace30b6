# Three methods that are not built in, beside one that is. From this folder: ncem run my-methods.yaml --cores 2
name: my-methods
folds: 3
datasets: [synthetic-sparse]
methods: [br-logistic, trees, calibrated-svm, neighbours]

method_definitions:
  trees:
    estimator: sklearn.ensemble.RandomForestClassifier
    params: {n_estimators: 50}
    search: {min_samples_leaf: [1, 3]}

  calibrated-svm:
    estimator: sklearn.calibration.CalibratedClassifierCV
    params:
      cv: 3
      estimator:
        estimator: sklearn.svm.LinearSVC
        params: {C: 0.1}

  neighbours:
    title: Neighbour vote
    estimator: neighbours.NeighbourVote
    search: {n_neighbours: [5, 15]}
