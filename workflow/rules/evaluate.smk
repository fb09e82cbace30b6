# Metrics come from the stored scores, so a new metric or threshold rule retrains nothing.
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
        # The stamp already changes with these.
        data=lambda wildcards: Unwatched(plan.data_by_slug[wildcards.dataset]),
        fits=lambda wildcards: Unwatched(fits_in_part(wildcards)),
        scoring=Unwatched(plan.scoring),
        folds=plan.folds,
        code=SCORING_CODE,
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
        parts=lambda wildcards: parts_of("folds") + parts_of("side_claims") * with_side_claims(),
        tables=lambda wildcards: [f"{RESULTS}/folds.csv"] + [f"{RESULTS}/side_claims.csv"] * with_side_claims(),
    output:
        f"{RESULTS}/status.csv",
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
