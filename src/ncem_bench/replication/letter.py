"""The `-letter` variants keep a rate that was chosen for an early stop, so they are no test of the paper's recipe."""

from dataclasses import replace

from ncem_bench.report.markup import Table, file_stems
from ncem_bench.report.results import Results

_VARIANTS = ("ncem-letter", "crbm-letter", "nnet-letter")


def without_verdicts(results: Results, tables: list[Table]) -> list[Table]:
    """The tables of side claims, less those variants. Their rows stay in side_claims.csv."""
    stems = file_stems("variant", results.variants)
    withheld = {stems[name]: results.title(name) for name in _VARIANTS if name in stems}
    tables = [
        replace(table, rows=[row for row in table.rows if row[0] not in withheld.values()])
        for table in tables
        if table.name not in withheld
    ]
    return [table for table in tables if table.rows]
