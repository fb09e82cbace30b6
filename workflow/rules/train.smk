rule train:
    input:
        plan.receipts(plan.fits),


# The folder is keyed by the data, split, settings, seed and code, so any change to those makes a new job.
# The fits lie beside the receipt but are not outputs: Snakemake would delete them all when one fold fails.
rule train_folds:
    input:
        data=lambda wildcards: fit_of(wildcards).data.prepared,
        split=lambda wildcards: fit_of(wildcards).data.split_file,
        base=base_receipt,
    output:
        "results/fits/{fit}/folds-{folds}.json",
    params:
        what=lambda wildcards: f"method '{fit_of(wildcards).method}' on data set '{fit_of(wildcards).data.name}'",
        task=lambda wildcards: fit_of(wildcards).task,
        folds=lambda wildcards: parse_folds(wildcards.folds),
        inherited=lambda wildcards: Unwatched(plan.inherited_settings(fit_of(wildcards))),
    log:
        "results/fits/{fit}/folds-{folds}.log",
    # The long jobs go first, which leaves short ones to fill the cores at the end.
    priority: lambda wildcards: 2 if fit_of(wildcards).neural else 1
    # More threads would gain little on these small products, and could change the order of a sum.
    threads: 1
    resources:
        mem_mb=2000,
        runtime=lambda wildcards: 60 * len(parse_folds(wildcards.folds)),
    conda:
        ENVIRONMENT
    script:
        "../scripts/train.py"
