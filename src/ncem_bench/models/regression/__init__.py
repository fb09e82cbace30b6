"""Models of continuous targets: the paper's Gaussian NCEM, its exact counterpart, and the baselines."""
