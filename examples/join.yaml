# Your method beside the sixteen of the leaderboard. Only yours is trained.
name: join
extends: field
reuse: [results/reference/field]
methods: [..., ridge]
method_definitions:
  ridge:
    estimator: sklearn.linear_model.Ridge
    search: {alpha: [1, 10, 100, 1000]}
