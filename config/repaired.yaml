# The paper's six methods on the five rcv1 sets with their labels put right: see docs/rcv1.md.
name: repaired
extends: paper
datasets:
  [rcv1subset1-repaired, rcv1subset2-repaired, rcv1subset3-repaired, rcv1subset4-repaired, rcv1subset5-repaired]
