rule train:
    input:
        lambda wildcards: jobs().trainings(plan.fits.values()),


# The records go into results/fits/, and are not outputs: Snakemake would delete them all when a job is stopped.
rule train_folds:
    input:
        data=lambda wildcards: jobs().readings(fit_of(wildcards).data),
        sources=lambda wildcards: jobs().trainings(fit_of(wildcards).sources, folds_of(wildcards)),
    output:
        f"{run.folder}/train/{{fit}}/folds-{{folds}}",
    params:
        fit=lambda wildcards: Unwatched(fit_of(wildcards)),
        folds=folds_of,
        modules=lambda wildcards: training_modules(fit_of(wildcards)),
        minutes=plan.config.get("timeout_minutes"),
    log:
        "results/fits/{fit}/folds-{folds}.log",
    priority: lambda wildcards: jobs().priority(fit_of(wildcards), folds_of(wildcards))
    threads: lambda wildcards: fit_of(wildcards).threads
    resources:
        gpu=lambda wildcards: gpus_for(fit_of(wildcards).device),
        **unless_the_user_sets(
            mem_mb=lambda wildcards, attempt: memory.megabytes_to_train(fit_of(wildcards), folds_of(wildcards), attempt),
            runtime=minutes_to_train,
        ),
    script:
        "../scripts/train.py"
