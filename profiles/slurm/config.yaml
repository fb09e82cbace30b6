# snakemake --profile profiles/slurm, or ncem run EXPERIMENT --profile slurm. Needs the `slurm` extra.
# Each rule declares its own memory and time. Override them here with `set-resources`.
executor: slurm
jobs: 200
latency-wait: 60
config:
  # One job for each fold. A --config on the command line replaces this list, so repeat it there.
  - folds_per_job=1
# default-resources:
#   slurm_account: my-account
#   slurm_partition: my-partition
