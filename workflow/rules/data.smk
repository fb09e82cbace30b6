# Download, read and split. Preprocessing is fitted on each training fold, so it is part of training.
rule download:
    input:
        [data.receipt for data in plan.datasets if data.receipt],


rule prepare:
    input:
        STAMP,
        f"{RESULTS}/datasets.csv",


rule split:
    input:
        [data.split_file for data in plan.splits],


rule download_dataset:
    output:
        "data/raw/{data}/receipt.json",
    params:
        name=lambda wildcards: data_of(wildcards).name,
        definition=lambda wildcards: Unwatched(data_of(wildcards).definition),
        mirror=lambda wildcards: Unwatched(data_of(wildcards).mirror),
    log:
        "data/raw/{data}/download.log",
    # Compute nodes often have no network.
    localrule: True
    priority: 10
    resources:
        mem_mb=2000,
        runtime=60,
    conda:
        ENVIRONMENT
    script:
        "../scripts/download.py"


# The path is keyed by the contents of the data files, so an edit to one makes a new job.
rule read_dataset:
    input:
        lambda wildcards: data_of(wildcards).receipt or [],
    output:
        "data/prepared/{data}/data.npz",
    params:
        name=lambda wildcards: data_of(wildcards).name,
        definition=lambda wildcards: Unwatched(data_of(wildcards).definition),
        code=DATA_CODE,
    log:
        "data/prepared/{data}/read.log",
    priority: 10
    resources:
        mem_mb=2000,
        runtime=30,
    conda:
        ENVIRONMENT
    script:
        "../scripts/read.py"


rule split_dataset:
    input:
        "data/prepared/{data}/data.npz",
    output:
        "data/prepared/{data}/folds-{key}.npz",
    params:
        name=lambda wildcards: data_of(wildcards).name,
        settings=split_settings,
        code=DATA_CODE,
    log:
        "data/prepared/{data}/folds-{key}.log",
    priority: 10
    resources:
        mem_mb=1000,
        runtime=30,
    conda:
        ENVIRONMENT
    script:
        "../scripts/split.py"


rule describe_datasets:
    input:
        data=[data.prepared for data in plan.datasets],
        splits=[data.split_file for data in plan.datasets],
        stamp=STAMP,
    output:
        f"{RESULTS}/datasets.csv",
        f"{RESULTS}/audit.csv",
    params:
        datasets=Unwatched(plan.datasets),
        descriptions=[provenance.describe_dataset(plan, data) for data in plan.datasets],
        code=SCORING_CODE + DATA_CODE,
    log:
        f"{RESULTS}/logs/datasets.log",
    # A fault in the data should be seen before hours of training, not after.
    priority: 10
    resources:
        mem_mb=2000,
        runtime=30,
    conda:
        ENVIRONMENT
    script:
        "../scripts/describe.py"
