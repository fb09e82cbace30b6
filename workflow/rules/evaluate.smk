# Metrics come from the stored scores, so a new metric retrains nothing.
rule evaluate:
    input:
        stamp_and_receipts,
        per_fold_tables,


# Only the current plan has a stamp. So the tables follow a change of config even where Snakemake has no
# record of the last run, as in a copied folder.
rule stamp_plan:
    output:
        STAMP,
    params:
        fits=sorted(plan.fit_by_id),
    log:
        f"{RESULTS}/logs/plan.log",
    localrule: True
    priority: 10
    conda:
        ENVIRONMENT
    script:
        "../scripts/stamp.py"


rule score_dataset:
    input:
        data=lambda wildcards: plan.data_by_slug[wildcards.dataset].prepared,
        split=lambda wildcards: plan.data_by_slug[wildcards.dataset].split_file,
        stamp=STAMP,
        receipts=lambda wildcards: plan.receipts(fits_in_part(wildcards)),
    output:
        f"{RESULTS}/parts/{{table}}/{{dataset}}.json",
    params:
        name=lambda wildcards: plan.data_by_slug[wildcards.dataset].name,
        # The stamp already changes with these.
        sources=lambda wildcards: Unwatched(
            {fit.method: plan.reused(fit) or fit.folder for fit in fits_in_part(wildcards)}
        ),
        folds=plan.folds,
        code=code_version("ncem_bench.experiment.evaluate"),
    log:
        f"{RESULTS}/logs/{{table}}-{{dataset}}.log",
    resources:
        mem_mb=1000,
        runtime=30,
    conda:
        ENVIRONMENT
    script:
        "../scripts/score.py"


rule gather_folds:
    input:
        parts_of("folds"),
    output:
        folds=f"{RESULTS}/folds.csv",
        conditional=f"{RESULTS}/conditional.csv",
    log:
        f"{RESULTS}/logs/folds.log",
    resources:
        mem_mb=500,
        runtime=10,
    conda:
        ENVIRONMENT
    script:
        "../scripts/gather.py"


use rule gather_folds as gather_side_claims with:
    input:
        parts_of("side_claims"),
    output:
        folds=f"{RESULTS}/side_claims.csv",
    log:
        f"{RESULTS}/logs/side_claims.log",


rule record_provenance:
    input:
        data=[data.prepared for data in plan.datasets],
        splits=[data.split_file for data in plan.datasets],
        folds=f"{RESULTS}/folds.csv",
    output:
        f"{RESULTS}/provenance.json",
    params:
        experiment=EXPERIMENT,
    log:
        f"{RESULTS}/logs/provenance.log",
    resources:
        mem_mb=500,
        runtime=10,
    conda:
        ENVIRONMENT
    script:
        "../scripts/provenance.py"
