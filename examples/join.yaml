# Your method beside the sixteen of the leaderboard. Only yours is trained.
name: join
extends: field
reuse: [results/reference/field]
# The data sets that the reference holds. On any other, every method would be trained.
datasets: [scene, emotions, yeast, medical, enron, corel5k, flags, foodtruck, birds, stackex-chess, cal500, langlog, slashdot, rcv1subset1-repaired, ohsumed, bibtex, corel16k001]
methods: [..., ridge]
method_definitions:
  ridge:
    estimator: sklearn.linear_model.Ridge
    search: {alpha: [1, 10, 100, 1000]}
