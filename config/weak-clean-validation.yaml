# What choosing on true validation labels is worth, in some cells of `weak`: see docs/imperfect-labels.md.
name: weak-clean-validation
extends: weak
clean_validation: true
datasets: [emotions, yeast, medical]
methods: [ncem-exact, ncem-exact-unaware, br-logistic, wan, entropy-max, pml-ni]
# Without a condition the two experiments are the same.
reuse: [results/reference/weak]

dataset_definitions:
  emotions: {conditions: {candidates: [5], flips: [0.3], missing: null}}
  yeast: {conditions: {positives: [1], candidates: null}}
  medical: {conditions: {candidates: [7]}}
