"""The record of the files that we wrote to tables/ and figures/, so that a user's own are never deleted."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from ncem_bench.errors import InputError
from ncem_bench.files import atomic_path, file_sha256, read_json, write_json

RECORD = ".written.json"
CSV_FILES = ("summary", "ranks", "ttests", "wins", "across_datasets", "bayes", "replication")
_EARLIER_FIGURES = ("quality_against_time", "replication", "pretraining", "blind_against_informed")


def our_files(folder: Path) -> dict[str, str]:
    """The path of each file that is still as we wrote it, with the key of the data that it shows."""
    if not (folder / RECORD).exists():
        return dict.fromkeys(_from_before_the_record(folder), "")
    try:
        record = read_json(folder / RECORD)
    except ValueError as error:
        raise InputError(f"{folder / RECORD} is not valid JSON: {error}. Delete it, and run again.") from None
    paths = {
        f"{kind}/{path.name}": path for kind in ("tables", "figures") for path in folder.glob(f"{kind}/*")
    }
    return {
        name: key for name, (sha, key) in record.items() if name in paths and file_sha256(paths[name]) == sha
    }


def replace_files(folder: Path, subfolder: str, files: Mapping[str, tuple[bytes, str]]) -> None:
    """Write these contents, each with its key, and delete our other files in the subfolder."""
    record = {name: [file_sha256(folder / name), key] for name, key in our_files(folder).items()}
    for name in [name for name in record if name.startswith(subfolder) and name not in files]:
        (folder / name).unlink()
        del record[name]
    for name, (content, key) in files.items():
        if record.get(name) != (entry := [hashlib.sha256(content).hexdigest(), key]):
            with atomic_path(folder / name) as partial:
                partial.write_bytes(content)
            record[name] = entry
    write_json(folder / RECORD, record)


def _from_before_the_record(folder: Path) -> list[str]:
    """Our table has its own name as its LaTeX label, which a copy does not. Our figures are named after tables."""
    tables = [
        path.stem
        for path in folder.glob("tables/*.tex")
        if rb"\label{tab:%b}" % path.stem.replace("_", "-").encode() in path.read_bytes()
    ]
    figures = [f"{prefix}_{name}" for name in tables for prefix in ("critical_difference", "folds")]
    figures += [*_EARLIER_FIGURES, *(name for name in tables if name.startswith("sweep_"))]
    names = [f"tables/{name}.{suffix}" for name in tables for suffix in ("md", "tex")]
    names += [f"figures/{name}.{suffix}" for name in figures for suffix in ("png", "pdf")]
    return [name for name in names if (folder / name).is_file()]
