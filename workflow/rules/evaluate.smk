# Metrics come from the stored scores, so a new metric or threshold rule retrains nothing.
rule evaluate:
    input:
        # Snakemake does not remake a missing input of an output that exists, so targets ask for these too.
        scorings,
        per_fold_files(plan),


rule score_dataset:
    input:
        data=lambda wildcards: jobs().readings(dataset_of(wildcards)),
        fits=lambda wildcards: jobs().trainings(sum(plan.tables_of(dataset_of(wildcards).name).values(), [])),
    output:
        f"{run.folder}/score/{{dataset}}.json",
    params:
        tables=lambda wildcards: Unwatched(plan.tables_of(dataset_of(wildcards).name)),
        measures=Unwatched(plan.measures),
    log:
        f"{plan.results}/logs/score-{{dataset}}.log",
    resources:
        mem_mb=2000,
        runtime=60,
    conda:
        ENVIRONMENT
    script:
        "../scripts/score.py"


rule gather_results:
    input:
        scorings,
    output:
        per_fold_files(plan),
    params:
        plan=Unwatched(plan),
    log:
        f"{plan.results}/logs/gather.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/gather.py"
