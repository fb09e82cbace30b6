# These rules read the per-fold tables and nothing else.
rule compare_methods:
    input:
        PER_FOLD_FILES,
    output:
        [f"{RESULTS}/{name}.csv" for name in DERIVED_TABLES],
    params:
        part="csv",
        code=REPORT_CODE,
    log:
        f"{RESULTS}/logs/compare.log",
    resources:
        mem_mb=1000,
        runtime=10,
    conda:
        ENVIRONMENT
    script:
        "../scripts/report.py"


use rule compare_methods as write_tables with:
    output:
        directory(f"{RESULTS}/tables"),
    params:
        part="tables",
        code=REPORT_CODE,
    log:
        f"{RESULTS}/logs/tables.log",


use rule compare_methods as draw_figures with:
    output:
        directory(f"{RESULTS}/figures"),
    params:
        part="figures",
        code=REPORT_CODE,
    log:
        f"{RESULTS}/logs/figures.log",


use rule compare_methods as write_page with:
    output:
        f"{RESULTS}/report.html",
    params:
        part="page",
        code=REPORT_CODE,
    log:
        f"{RESULTS}/logs/page.log",


rule compare:
    input:
        stamp_and_parts,
        rules.compare_methods.output,
        rules.write_tables.output,


rule report:
    input:
        rules.compare.input,
        rules.draw_figures.output,
        rules.write_page.output,


# Naming this target adds side_claims.csv to the per-fold tables.
rule side_claims:
    input:
        rules.report.input,
