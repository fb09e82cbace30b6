# Metrics come from the stored scores, so a new metric or threshold rule retrains nothing.
rule evaluate:
    input:
        stamp_and_parts,
        PER_FOLD_FILES,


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
        splits=lambda wildcards: sorted({data.split_file for data in plan.splits if slug(data.name) == wildcards.dataset}),
        stamp=STAMP,
        receipts=lambda wildcards: plan.receipts(fits_in_part(wildcards)),
    output:
        f"{RESULTS}/parts/{{table}}/{{dataset}}.json",
    params:
        # The stamp already changes with these.
        data=lambda wildcards: Unwatched(plan.data_by_slug[wildcards.dataset]),
        fits=lambda wildcards: Unwatched(fits_in_part(wildcards)),
        scoring=Unwatched(plan.scoring),
        code=SCORING_CODE,
    log:
        f"{RESULTS}/logs/{{table}}-{{dataset}}.log",
    resources:
        mem_mb=2000,
        runtime=60,
    conda:
        ENVIRONMENT
    script:
        "../scripts/score.py"


rule gather_results:
    input:
        unpack(wanted_parts),
    output:
        GATHERED,
    params:
        experiment=EXPERIMENT,
    log:
        f"{RESULTS}/logs/gather.log",
    # On another node, the Snakefile would not know whether side_claims.csv is wanted too.
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/gather.py"
