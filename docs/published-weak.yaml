# Average precision as others published it, for docs/quote.py. A cell is DATASET or DATASET@KIND-LEVEL.
# Table 2 of CAPML (NeurIPS 2025).
candidates:
  methods: [CAPML, PML-NI]
  cells:
    emotions@candidates-3: [0.807, 0.777]
    emotions@candidates-4: [0.787, 0.749]
    emotions@candidates-5: [0.756, 0.680]
    yeast@candidates-7: [0.760, 0.746]
    yeast@candidates-9: [0.755, 0.725]
    yeast@candidates-11: [0.748, 0.692]
    birds@candidates-3: [0.627, 0.617]
    medical@candidates-5: [0.876, 0.866]
    corel5k@candidates-7: [0.306, 0.279]
    yeastbp: [0.443, 0.404]

# Table 8 of CRISP (arXiv 2309.13886).
positives:
  methods: [CRISP, WAN, Entropy]
  cells:
    scene@positives-1: [0.795, 0.661, 0.549]
    yeast@positives-1: [0.758, 0.698, 0.642]
    corel5k@positives-1: [0.304, 0.241, 0.294]
