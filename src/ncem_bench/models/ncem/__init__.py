"""The paper's models. `energy` has its equations, and `csbp` its learning algorithm."""
