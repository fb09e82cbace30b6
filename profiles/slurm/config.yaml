# snakemake --profile profiles/slurm, or ncem run EXPERIMENT --profile slurm. Needs the `slurm` extra.
# Each job estimates its own memory and time. Override them here with `default-resources` or `set-resources`.
executor: slurm
jobs: 200
latency-wait: 60
# A job that was killed is submitted again, with twice the memory.
retries: 2
config:
  # One job for each fold. A --config on the command line replaces this list, so repeat it there.
  - folds_per_job=1
# default-resources:
#   slurm_account: my-account
#   slurm_partition: my-partition
