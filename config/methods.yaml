# Your methods. Any experiment in this clone can name them under `methods`, as config.yaml does.
# docs/add-a-method.md describes every key, and docs/methods.md the built-in methods.
method_definitions:
  # An example: any scikit-learn estimator, with the values to search.
  example-method:
    title: Nearest neighbours
    estimator: sklearn.neighbors.KNeighborsClassifier
    search: {n_neighbors: [5, 20]}

  # A change to a built-in method. It applies to every experiment in this clone that names the method.
  # ncem:
  #   search: {hidden_layer_sizes: [[100], [400], [800]]}
