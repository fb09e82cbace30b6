# Is NNet under-trained on sparse text? See "Fair searches" in docs/replication.md.
name: fair-nnet
extends: development
only_folds: [0, 1]
datasets: [slashdot]
methods: [br-logistic, ncem, nnet, nnet-longer, nnet-wider]
method_definitions:
  nnet-longer:
    estimator: ncem_bench.NNet
    params: {max_epochs: 400}
    halving: {first_rung: 100}
    search:
      weight_decay: [0.0, 0.0001]
  nnet-wider:
    estimator: ncem_bench.NNet
    params: {max_epochs: 400, weight_decay: 0.0001}
    # Without pre-training it starts slowly, and an earlier rung would drop it.
    halving: {first_rung: 100}
    search:
      pretrain_epochs: [0, 20]
