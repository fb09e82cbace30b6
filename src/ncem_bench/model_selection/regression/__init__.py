"""The search, the blend and the predictive distribution for continuous targets."""
