"""Choosing hyper-parameters and thresholds on validation rows, for any estimator."""
