# `snakemake --cores N` runs config/config.yaml, which ships as the paper's experiment. `--configfile FILE` runs any other.
# Each stage is also a target: download, prepare, split, train, evaluate, compare, report, side_claims.
from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/evaluate.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        rules.report.input,


onstart:
    start_run()


onsuccess:
    run.finish()


onerror:
    run.finish_after_error()
