"""Recognise each file's format, and read a list of files as one table."""

from pathlib import Path

from ncem_bench.data.arff_file import read_arff
from ncem_bench.data.options import ReadOptions
from ncem_bench.data.source import read_text
from ncem_bench.data.table import Table, join


def read_table(paths: list[Path], labels: object, options: ReadOptions) -> Table:
    """Read files and stack their rows."""
    return join([read_arff(str(path), read_text(path, options.encoding), options) for path in paths])
