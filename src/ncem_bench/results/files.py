"""Result tables as CSV files that keep every float and every name exactly."""

import csv
import io
import re
from functools import partial

import pandas as pd

from ncem_bench.errors import InputError
from ncem_bench.files import StrPath, write_text

# These hold names or hashes, which may look like numbers ("001", "12e4") and must stay text.
_TEXT_COLUMNS = (
    *("dataset", "method", "opponent", "family", "params", "fit_key", "record_id", "note", "threshold_rule"),
    *("message", "log", "check", "severity", "detail", "variant", "label", "draws", "settings_from"),
    "taken_for",
)

# A spreadsheet runs such a cell as a formula, unless it has an apostrophe before it. A name such as '=1, which
# has one of its own, gets a second. So reading always removes exactly one.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@])")


def write_table(path: StrPath, frame: pd.DataFrame) -> None:
    """Write a CSV atomically, with an apostrophe before any text that a spreadsheet would run."""
    write_text(path, csv_text(frame))


def csv_text(frame: pd.DataFrame) -> str:
    lines = [_line([_encode(name) for name in frame.columns])]
    lines += [_line([_encode(value) for value in row]) for row in frame.astype(object).to_numpy()]
    return "".join(lines)


def read_table(path: StrPath) -> pd.DataFrame:
    """Read what `write_table` wrote. An empty cell is NaN among numbers and "" among text."""
    read = partial(pd.read_csv, path, keep_default_na=False, na_values=[""], low_memory=False)
    try:
        frame = read(dtype=dict.fromkeys(_TEXT_COLUMNS, str))
        cells = read(dtype=object)
    except FileNotFoundError:
        raise InputError(f"{path} does not exist.") from None
    except (pd.errors.ParserError, pd.errors.EmptyDataError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not a result table: {str(error).strip()}") from None
    columns = {}
    for name, column in frame.items():
        if pd.api.types.is_float_dtype(column):
            # pandas' own parser can be off in the last digit, and Python's never is.
            columns[name] = cells[name].to_numpy().astype(float)
        elif pd.api.types.is_numeric_dtype(column):
            columns[name] = column.to_numpy()
        else:
            columns[name] = column.map(_decode)
    return pd.DataFrame(columns)


def _line(cells: list[object]) -> str:
    # The csv module quotes a carriage return only if its own line ending has one.
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\r\n").writerow(cells)
    return buffer.getvalue().removesuffix("\r\n") + "\n"


def as_text(value: str) -> str:
    return f"'{value}" if _FORMULA.match(value) else value


def _encode(value: object) -> str:
    if isinstance(value, str):
        return as_text(value)
    return "" if pd.isna(value) else str(value)


def _decode(value: object) -> object:
    if not isinstance(value, str):
        return "" if pd.isna(value) else value
    has_our_apostrophe = value.startswith("'") and _FORMULA.match(value)
    return value[1:] if has_our_apostrophe else value
