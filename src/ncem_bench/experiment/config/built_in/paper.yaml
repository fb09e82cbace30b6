# The paper's experiment, for `ncem run paper` and `extends: paper`. Its other keys are those of defaults.yaml.
name: paper
# Because they are named here, the corrupt rcv1 files stay even beside a method of the user's own.
datasets:
  [scene, emotions, yeast, medical, enron,
   rcv1subset1, rcv1subset2, rcv1subset3, rcv1subset4, rcv1subset5,
   bibtex, corel5k, corel16k001, corel16k002, corel16k003]
decide_for: micro_f1
