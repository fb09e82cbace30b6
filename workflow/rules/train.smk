rule train:
    input:
        plan.receipts(plan.fits + plan.tables["variants"]),


# The folder is keyed by the data, split, settings, seed and revision, so any change to those makes a new job.
# The fits lie beside the receipt but are not outputs: Snakemake would delete them all when one fold fails.
rule train_folds:
    input:
        data=lambda wildcards: fit_of(wildcards).data.prepared,
        split=lambda wildcards: fit_of(wildcards).data.split_file,
        base=needed_receipts,
    output:
        "results/fits/{fit}/folds-{folds}.json",
    params:
        fit=lambda wildcards: Unwatched(fit_of(wildcards)),
        folds=lambda wildcards: parse_folds(wildcards.folds),
        reused_base=reused_sources,
        scoring=Unwatched(plan.scoring),
        minutes=Unwatched(plan.config.get("timeout_minutes")),
    log:
        "results/fits/{fit}/folds-{folds}.log",
    # The long jobs go first, which leaves short ones to fill the cores at the end.
    priority: lambda wildcards: 2 if fit_of(wildcards).neural else 1
    # More threads would gain little on these small products, and could change the order of a sum.
    threads: 1
    resources:
        mem_mb=2000,
        gpu=lambda wildcards: 1 if fit_of(wildcards).device.startswith("cuda") else None,
        runtime=lambda wildcards: max(60, int(plan.config.get("timeout_minutes", 0)) + 10) * len(parse_folds(wildcards.folds)),
    conda:
        ENVIRONMENT
    script:
        "../scripts/train.py"
