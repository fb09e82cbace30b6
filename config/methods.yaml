# The built-in methods. Yours are defined in the same way: see docs/add-a-method.md.
# Raise a `revision` when that method's scores change: see docs/development.md.
method_definitions:
  ecc:
    title: ECC
    revision: 1
    estimator: ncem_bench.ECC
    search: &penalties
      relative_C: [1, 3, 10, 30]

  lead:
    title: LEAD
    revision: 1
    estimator: ncem_bench.LEAD
    search: *penalties

  lift:
    title: LIFT
    revision: 1
    estimator: ncem_bench.LIFT

  # The neural three get eight candidates each, from the paper's search space.
  crbm:
    title: CRBM
    revision: 1
    estimator: ncem_bench.CRBM
    search:
      learning_rate: [0.05, 0.005]
      weight_decay: [0.0005, 0.005]
      n_components: [100, 200]

  nnet:
    title: NNet
    revision: 1
    estimator: ncem_bench.NNet
    search:
      # Conjugate gradient has no learning rate. The paper names no decay for NNet, hence the 0.
      weight_decay: [0.0, 0.0005, 0.005, 0.05]
      hidden_layer_sizes: [[200], [400]]

  ncem:
    title: NCEM
    revision: 1
    estimator: ncem_bench.NCEM
    search:
      learning_rate: [0.05, 0.005]
      weight_decay: [0.0005, 0.005]
      hidden_layer_sizes: [[200], [400]]

  # Beyond the paper: see extended.yaml.
  ncem-exact:
    title: ExactNCEM
    revision: 1
    estimator: ncem_bench.ExactNCEM
    search: &dropouts
      input_dropout: [0.0, 0.15, 0.3, 0.45]

  mlp:
    title: MLP
    revision: 1
    estimator: ncem_bench.MLP
    search: *dropouts

  kernel-ridge:
    title: Kernel ridge
    revision: 1
    estimator: ncem_bench.KernelRidge
    search:
      relative_gamma: [0.25, 0.5, 1.0, 2.0]
      alpha: [0.3, 1.0, 3.0]

  br-logistic:
    title: BR logistic
    revision: 1
    estimator: ncem_bench.BRLogistic
    search:
      relative_C: [0.3, 1, 3, 10, 30, 100]

  # Needs the `boomer` extra. It runs at its defaults, and is several times faster on sparse input.
  boomer:
    title: BOOMER
    revision: 1
    estimator: sklearn.pipeline.Pipeline
    params:
      steps:
        - [sparsify, {estimator: ncem_bench.experiment.sparsify.Sparsify}]
        - [boomer, {estimator: mlrl.boosting.BoomerClassifier}]

  # Variants for the paper's side claims. On each fold they start from the settings that their base chose.
  ncem-no-pretraining:
    title: NCEM without pre-training
    revision: 1
    settings_from: ncem
    params: {pretrain_epochs: 0}

  ncem-3-layers:
    title: NCEM with three layers
    revision: 1
    settings_from: ncem
    repeat_layers: 2

  ecc-votes:
    title: ECC by votes
    revision: 1
    settings_from: ecc
    params: {score_by: votes}

  ncem-letter:
    title: NCEM to the letter
    revision: 1
    settings_from: ncem
    choose_epoch: false
    params: {average_weights: false, score_by: counts}

  crbm-letter:
    title: CRBM to the letter
    revision: 1
    settings_from: crbm
    choose_epoch: false
    params: {average_weights: false, score_by: counts}

  nnet-letter:
    title: NNet to the letter
    revision: 1
    settings_from: nnet
    choose_epoch: false
    params: {average_weights: false}
