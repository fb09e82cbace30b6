# This reads the per-fold files and nothing else. It leaves a user's own files in tables/ and figures/ alone.
rule write_report:
    input:
        per_fold_files(plan),
    output:
        [f"{plan.results}/{name}" for name in ["summary.csv", "tables/ranks.md"] + ["report.html"] * (TARGETS != {"compare"})],
    params:
        code=our_source("metrics", "stats", "report", "replication"),
    log:
        f"{plan.results}/logs/report.log",
    # On another node, the Snakefile would not know which targets were named.
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/report.py"


rule report:
    input:
        rules.evaluate.input,
        rules.write_report.output,


# Naming only this target leaves out the figures and the page.
rule compare:
    input:
        rules.report.input,


# Naming this target adds side_claims.csv to the per-fold files.
rule side_claims:
    input:
        rules.report.input,
