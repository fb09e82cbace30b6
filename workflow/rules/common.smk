# The plan of the experiment, and the lookups that the rules share.
import atexit
from pathlib import Path

from snakemake.logging import logger as snakemake_logger

from ncem_bench.experiment import console, provenance, run, store, warm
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

progress = Progress()
RESULTS = plan.results
EXPERIMENT = sorted_keys(provenance.describe_experiment(plan))
REUSED_ROWS = [fit.reused.rows for fit in plan.fit_by_id.values() if fit.reused]
STAMP = f"{RESULTS}/parts/plan-{key_of([EXPERIMENT, sorted(plan.fit_by_id), REUSED_ROWS])}.json"
GATHERED = [f"{RESULTS}/{name}" for name in ("folds.csv", "conditional.csv", "labels.csv", "status.csv", "provenance.json")]
GATHERED += [f"{RESULTS}/variants.csv"] * bool(plan.tables["variants"])
PER_FOLD_FILES = [*GATHERED, f"{RESULTS}/datasets.csv", f"{RESULTS}/audit.csv"]
# An edit to these reruns the cheap steps that use them. It retrains nothing unless the rows or folds change.
DATA_CODE = our_source("data")
SCORING_CODE = our_source("metrics", "model_selection", "experiment")
REPORT_CODE = our_source("metrics", "stats", "report", "replication")

if workflow.is_main_process:
    if not workflow.output_settings.dryrun and not workflow.output_settings.verbose:
        console.keep_chatter_in_log(snakemake_logger, lambda: atexit.register(finish_run))
    run.warn_of_corrupt_data(plan)
    for fit in plan.fit_by_id.values():
        store.drop_stale_receipts(fit, plan.scoring.needs_validation)


wildcard_constraints:
    data=r"[\w-]+",
    dataset=r"[\w-]+",
    fit=r"[\w-]+/[\w-]+/\w+",
    folds=r"\d[\dto_]*",
    table="folds|side_claims|variants",


def data_of(wildcards):
    return plan.data_by_id[wildcards.data]


def fit_of(wildcards):
    return plan.fit_by_id[wildcards.fit]


def needed_receipts(wildcards):
    return [f"{fit.folder}/folds-{wildcards.folds}.json" for fit in fit_of(wildcards).needs]


def reused_sources(wildcards):
    fit = fit_of(wildcards)
    rows = [source.reused.rows for source in (fit.base, *fit.members) if source and source.reused]
    return key_of(rows) if rows else None


def fits_in_part(wildcards):
    return plan.fits_on(plan.data_by_slug[wildcards.dataset], wildcards.table)


def split_settings(wildcards, output):
    return sorted_keys(next(data.split_settings for data in plan.splits if data.split_file == output[0]))


def wanted_tables():
    # Once an experiment has side claims they are kept up to date, so its page never shows stale ones.
    side_claims = "side_claims" in workflow.dag_settings.targets or Path(RESULTS, "side_claims.csv").exists()
    return ["folds"] + ["side_claims"] * side_claims + ["variants"] * bool(plan.tables["variants"])


def wanted_fits():
    return [fit for table in wanted_tables() for fit in plan.tables[table]]


def wanted_parts(wildcards):
    return {table: [f"{RESULTS}/parts/{table}/{name}.json" for name in plan.data_by_slug] for table in wanted_tables()}


def stamp_and_parts(wildcards):
    # Targets ask for these directly, since Snakemake does not remake a missing input of an output that exists.
    parts = [part for table in wanted_parts(wildcards).values() for part in table]
    return [STAMP, *plan.receipts(wanted_fits()), *parts]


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
        warm.allow()
    console.forget_warnings()
    at_once = workflow.resource_settings.cores if workflow.local_exec else workflow.resource_settings.nodes
    run.print_reuse(plan, wanted_fits())
    progress.start([fit for fit in wanted_fits() if not fit.reused] if training else [], at_once or 1)


def finish_run():
    progress.stop()
    if set(workflow.dag_settings.targets) <= {"all", "report", "side_claims"}:
        run.print_results(plan)


def finish_failed_run():
    progress.stop()
    wanted = {job.rule.name for job in workflow.dag.jobs}
    if "gather_results" in wanted and not interrupted.is_set():
        run.report_failures(plan, wanted_tables(), "compare_methods" in wanted)
