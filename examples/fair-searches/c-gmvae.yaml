# Does a wider search lift C-GMVAE above logistic regression on bibtex? See docs/leaderboard.md.
# It takes hours on a CPU.
name: fair-c-gmvae
extends: development
device: auto
only_folds: [0, 1]
datasets: [bibtex]
methods: [br-logistic, c-gmvae, c-gmvae-wider]
method_definitions:
  c-gmvae-wider:
    estimator: ncem_bench.CGMVAE
    # Our own networks average their weights too.
    params: {max_epochs: 150, average_weights: true}
    halving: {first_rung: 15}
    # 24 of these are drawn at random.
    search:
      learning_rate: [0.0007, 0.002, 0.006]
      dropout: [0.2, 0.5, 0.7]
      weight_decay: [0.00001, 0.001, 0.003, 0.01]
      latent_size: [64, 256]
      embedding_size: [512, 2048]
