"""The estimators. They know nothing of files, folds or Snakemake."""
