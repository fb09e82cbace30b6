# Download, read and split. Preprocessing is fitted on each training fold, so it belongs to training.
rule download:
    input:
        lambda wildcards: jobs().downloads(*plan.datasets),


rule prepare:
    input:
        f"{run.folder}/described",


rule split:
    input:
        lambda wildcards: jobs().readings(*plan.datasets),


rule download_dataset:
    output:
        f"{run.folder}/download/{{data}}",
    params:
        data=lambda wildcards: Unwatched(data_of(wildcards)),
    log:
        "data/raw/{data}/download.log",
    localrule: True
    priority: 10**9
    resources:
        mem_mb=2000,
        runtime=60,
    conda:
        ENVIRONMENT
    script:
        "../scripts/download.py"


# It also splits and audits the data, so that a fault in them is seen before hours of training.
rule read_dataset:
    input:
        lambda wildcards: jobs().downloads(data_of(wildcards)),
    output:
        f"{run.folder}/read/{{data}}",
    params:
        repeats=lambda wildcards: Unwatched(plan.repeats[data_of(wildcards).name]),
    log:
        "data/prepared/{data}/read.log",
    priority: 10**9
    resources:
        mem_mb=2000,
        gpu=lambda wildcards: gpus_for(data_of(wildcards).device) if data_of(wildcards).embedding else None,
        runtime=30,
    conda:
        ENVIRONMENT
    script:
        "../scripts/read.py"


# Only for the target `prepare`. A whole run writes these two files with the others.
rule describe_datasets:
    input:
        lambda wildcards: jobs().readings(*plan.datasets),
    output:
        rules.prepare.input[0],
    params:
        plan=Unwatched(plan),
    log:
        f"{plan.results}/logs/datasets.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/describe.py"
