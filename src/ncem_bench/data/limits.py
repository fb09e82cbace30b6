"""Size limits, checked before the memory is allocated. docs/data.md lists them."""

from ncem_bench.errors import InputError

GIB = 2**30
MAX_FILE_BYTES = 2 * GIB
MAX_COLUMNS = 2_000_000
MAX_DENSE_BYTES = 4 * GIB
MAX_LABEL_CELLS = 250_000_000


def check_file_size(source: str, size: int) -> None:
    """Refuse a file that is too large once decompressed."""
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"{source}: the contents exceed the size limit of {MAX_FILE_BYTES / GIB:g} GiB a file, "
            "decompressed. Use a sparse format, or split the file and list the parts under `path`."
        )


def check_columns(source: str, columns: int) -> None:
    """Refuse a table that is too wide."""
    if columns > MAX_COLUMNS:
        raise InputError(
            f"{source}: {columns:,} columns exceed the limit of {MAX_COLUMNS:,}. "
            "Check the file for a stray index, or keep fewer columns."
        )


def check_dense(source: str, rows: int, columns: int, what: str = "columns") -> None:
    """Refuse a dense float64 matrix that would be too large."""
    size = 8 * rows * columns
    if size > MAX_DENSE_BYTES:
        raise InputError(
            f"{source}: {rows:,} rows by {columns:,} {what} need {size / GIB:,.1f} GiB of dense memory, "
            f"over the limit of {MAX_DENSE_BYTES / GIB:g} GiB. Keep fewer rows or {what}."
        )


def check_labels(source: str, rows: int, labels: int) -> None:
    """Refuse more labels than can be held, since they are dense however few a row has."""
    check_dense(source, rows, labels, "labels")
    if rows * labels > MAX_LABEL_CELLS:
        raise InputError(
            f"{source}: {rows:,} rows by {labels:,} labels exceed the limit of {MAX_LABEL_CELLS:,} label values. "
            f"Keep the {MAX_LABEL_CELLS // rows:,} commonest labels, or fewer rows."
        )
