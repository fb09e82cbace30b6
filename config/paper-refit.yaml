# The paper's experiment with no search: each fit is trained once, with the settings that the reference's search chose.
# It checks every cell in a fraction of the time: see docs/replicate-the-paper.md.
name: paper-refit
extends: paper
settings_from: results/reference/paper
