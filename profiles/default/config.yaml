# Snakemake loads this profile by itself.

# The Snakefile takes a lock that ends with its process, so a killed run resumes with no --unlock.
nolock: true
rerun-incomplete: true
# One failing method should not keep the others from finishing.
keep-going: true
scheduler: greedy
# A job's inputs are the work that was still undone, so they differ between runs whose results do not.
rerun-triggers: [mtime, params, code]
# Leave the console to progress and errors. Each job has a log.
quiet: [rules, host, reason]
