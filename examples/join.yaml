# Your method beside the paper's six on the repaired rcv1 sets. Only yours is trained.
name: join
extends: repaired
reuse: [results/reference/repaired]
methods: [..., ridge]
method_definitions:
  ridge:
    estimator: sklearn.linear_model.Ridge
    search: {alpha: [10, 100, 1000]}
