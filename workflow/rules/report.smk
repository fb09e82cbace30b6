# This reads the per-fold files and nothing else. It leaves a user's own files in tables/ and figures/ alone.
rule write_report:
    input:
        per_fold_files(plan),
    output:
        [f"{plan.results}/{name}.csv" for name in CSV_FILES],
        f"{plan.results}/tables/ranks.md",
        touch(f"{plan.results}/figures/.drawn"),
        f"{plan.results}/report.html",
    params:
        code=our_source("metrics", "stats", "report", "replication"),
    log:
        f"{plan.results}/logs/report.log",
    resources:
        mem_mb=1000,
        runtime=30,
    conda:
        ENVIRONMENT
    script:
        "../scripts/report.py"


rule report:
    input:
        rules.evaluate.input,
        rules.write_report.output,


rule compare:
    input:
        rules.report.input,


# Naming this target adds side_claims.csv to the per-fold files.
rule side_claims:
    input:
        rules.report.input,
