# The files in results/<name>/ are not outputs: Snakemake would delete them before the job, and a failure would lose them.
# The job replaces the per-fold files and the report together, and leaves a user's own files alone.
rule write_results:
    input:
        lambda wildcards: jobs().scorings(),
    output:
        run.written,
    params:
        plan=Unwatched(plan),
        with_report=lambda wildcards: wants_report(),
    log:
        f"{plan.results}/logs/write.log",
    localrule: True
    script:
        "../scripts/write.py"


rule report:
    input:
        lambda wildcards: jobs().writings(),


rule compare:
    input:
        rules.report.input,


# Naming this target adds side_claims.csv to the per-fold files.
rule side_claims:
    input:
        rules.report.input,
