# Is `pml-ni` above its published figures because it has a search? See "Results" in docs/imperfect-labels.md.
name: fixed-pml-ni
extends: weak
datasets: [yeast, corel5k, yeastbp]
methods: [pml-ni-fixed]
method_definitions:
  pml-ni-fixed:
    estimator: ncem_bench.PMLNI
    params: {ridge: 10, trace: 0.5, l1: 0.5, relative: false}
dataset_definitions:
  yeast: {conditions: {candidates: [11], positives: null}}
  corel5k: {conditions: {positives: null}}
