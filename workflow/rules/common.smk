# The plan of the experiment, and the lookups that the rules share.
from pathlib import Path

from ncem_bench.experiment import provenance, run, store
from ncem_bench.experiment.config import load_config
from ncem_bench.experiment.fits import slug
from ncem_bench.experiment.plan import DERIVED_TABLES, Plan, Unwatched, parse_folds
from ncem_bench.experiment.progress import Progress
from ncem_bench.experiment.sources import our_source
from ncem_bench.experiment.yaml_file import read_yaml
from ncem_bench.files import key_of, sorted_keys

ROOT = Path(workflow.basedir)
ENVIRONMENT = ROOT / "environment.yml"

with run.one_line_errors():
    if workflow.is_main_process:
        for path in workflow.config_settings.configfiles:
            read_yaml(Path(path))
    # `config` holds only what the user set. It is laid over the three default files in config/.
    plan = Plan(load_config(config, ROOT), ROOT, check_methods=workflow.is_main_process)

RESULTS = plan.results
EXPERIMENT = sorted_keys(provenance.describe_experiment(plan))
REUSED_ROWS = [fit.reused.rows for fit in plan.fit_by_id.values() if fit.reused]
STAMP = f"{RESULTS}/parts/plan-{key_of([EXPERIMENT, sorted(plan.fit_by_id), REUSED_ROWS])}.json"
TABLES = {"folds": plan.fits, "side_claims": plan.side_fits}
# An edit to these reruns the cheap steps that use them. It retrains nothing unless the rows or folds change.
DATA_CODE = our_source("data")
SCORING_CODE = our_source("metrics", "model_selection", "experiment")
REPORT_CODE = our_source("metrics", "stats", "report", "replication")

if workflow.is_main_process:
    run.warn_of_corrupt_data(plan)
    for fit in plan.fit_by_id.values():
        store.drop_stale_receipts(fit, plan.scoring.needs_validation)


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
    return f"{base.folder}/folds-{wildcards.folds}.json" if base and not base.reused else []


def reused_base(wildcards):
    base = fit_of(wildcards).base
    return key_of(base.reused.rows) if base and base.reused else None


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
    names = ["folds.csv", "conditional.csv", "datasets.csv", "audit.csv", "status.csv", "provenance.json"]
    return [f"{RESULTS}/{name}" for name in names + ["side_claims.csv"] * with_side_claims()]


def start_run():
    global interrupted
    interrupted = run.watch_for_interruption()
    training = [job for job in workflow.dag.needrun_jobs() if job.rule.name == "train_folds"]
    with run.one_line_errors():
        run.lock_folder()
        if workflow.local_exec:
            run.check_devices([fit_of(job.wildcards) for job in training])
        run.fetch_first_download(plan)
    for job in training:
        if workflow.dag.reason(job).forced:
            run.mark_for_retraining(fit_of(job.wildcards), parse_folds(job.wildcards.folds))
    if workflow.local_exec:
        run.drop_default_rate_limit(workflow.scheduler)
    at_once = workflow.resource_settings.cores if workflow.local_exec else workflow.resource_settings.nodes
    run.print_reuse(plan, wanted_fits())
    Progress([fit for fit in wanted_fits() if not fit.reused], plan.folds, at_once or 1).start()


def finish_run():
    if set(workflow.dag_settings.targets) <= {"all", "report", "side_claims"}:
        run.print_results(plan)


def finish_failed_run():
    wanted = {job.rule.name for job in workflow.dag.jobs}
    if "record_provenance" in wanted and not interrupted.is_set():
        # A job that failed has removed side_claims.csv, so the jobs are what knows whether it is wanted.
        run.report_failures(plan, "gather_side_claims" in wanted, "compare_methods" in wanted)
