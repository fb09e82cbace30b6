# `snakemake --cores N` runs the paper's experiment, and `--configfile FILE` any other.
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
    finish_run()


onerror:
    finish_failed_run()
