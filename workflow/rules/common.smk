# The plan of the experiment, and the lookups that the rules share.
from pathlib import Path

import ncem_bench
from ncem_bench.planning import provenance, run
from ncem_bench.planning.code_version import code_version, folder_version
from ncem_bench.planning.config import load_config
from ncem_bench.planning.plan import Plan, Unwatched, key_of, parse_folds, slug, sorted_keys
from ncem_bench.planning.progress import Progress

ROOT = Path(workflow.basedir)
ENVIRONMENT = ROOT / "environment.yml"

with run.one_line_errors():
    # `config` holds only what the user set. It is laid over the three default files in config/.
    plan = Plan(load_config(config, ROOT), ROOT, check_methods=workflow.is_main_process)

RESULTS = plan.results
EXPERIMENT = sorted_keys(provenance.describe_experiment(plan))
STAMP = f"{RESULTS}/parts/plan-{key_of([EXPERIMENT, sorted(plan.fit_by_id)])}.json"
TABLES = {"folds": plan.fits, "side_claims": plan.side_fits}
REPORT_CODE = folder_version(Path(ncem_bench.__file__).with_name("report")) + code_version("ncem_bench.stats")


wildcard_constraints:
    data=r"[\w-]+",
    dataset=r"[\w-]+",
    fit=r"[\w-]+/[\w-]+/\w+",
    folds=r"\d[\dto_]*",
    table="folds|side_claims",


def data_of(wildcards):
    return plan.data_by_id[wildcards.data]


def fit_of(wildcards):
    return plan.fit_by_id[wildcards.fit]


def base_receipt(wildcards):
    base = fit_of(wildcards).base
    return f"{base.folder}/folds-{wildcards.folds}.json" if base and not plan.reused(base) else []


def fits_in_part(wildcards):
    return [fit for fit in TABLES[wildcards.table] if slug(fit.data.name) == wildcards.dataset]


def parts_of(table):
    return [f"{RESULTS}/parts/{table}/{dataset}.json" for dataset in plan.data_by_slug]


def with_side_claims():
    # Once an experiment has side claims they are kept up to date, so its page never shows stale ones.
    return "side_claims" in workflow.dag_settings.targets or Path(RESULTS, "side_claims.csv").exists()


def wanted_fits():
    return plan.fits + plan.side_fits * with_side_claims()


def stamp_and_receipts(wildcards):
    # Targets ask for these directly, since Snakemake does not remake a missing input of an output that exists.
    return [STAMP, *plan.receipts(wanted_fits())]


def per_fold_tables(wildcards):
    names = ["folds.csv", "conditional.csv", "datasets.csv", "provenance.json"]
    return [f"{RESULTS}/{name}" for name in names + ["side_claims.csv"] * with_side_claims()]


def start_run():
    with run.one_line_errors():
        run.lock_folder()
        run.fetch_first_download(plan)
    if workflow.local_exec:
        run.drop_default_rate_limit(workflow.scheduler)
    at_once = workflow.resource_settings.cores if workflow.local_exec else workflow.resource_settings.nodes
    run.print_reuse(plan, wanted_fits())
    Progress(plan.to_train(wanted_fits()), plan.folds, at_once or 1).start()


def finish_run():
    if set(workflow.dag_settings.targets) <= {"all", "report", "side_claims"}:
        run.print_results(plan)
