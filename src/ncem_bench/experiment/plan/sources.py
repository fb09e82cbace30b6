"""Find and hash source code: the user's, which may name a fit, and ours, which is only recorded."""

import ast
import hashlib
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path

from ncem_bench.errors import InputError
from ncem_bench.files import file_sha256, key_of, relative_path
from ncem_bench.own_code import PACKAGE, OpenedFiles, file_state, is_own_file

# Looking a distribution up by its module takes a second, so the usual ones are listed.
_DISTRIBUTIONS = {"sklearn": "scikit-learn", "skmultilearn": "scikit-multilearn", "mlrl": "mlrl-boomer"}
_MAY_HAVE_A_DOCSTRING = (ast.Module, ast.ClassDef, ast.FunctionDef)


@dataclass
class OwnSource:
    """The user's modules that some import paths reach, and what those refer to."""

    files: dict[str, str] = field(default_factory=dict)  # by module
    imported: set[str] = field(default_factory=set)  # top-level names
    identifiers: set[str] = field(default_factory=set)

    def hash(self) -> str:
        return key_of({module: content_hash(path) for module, path in self.files.items()})


def is_own(name: str) -> bool:
    """Whether an import path leads into the user's files, as opposed to an installed package or nowhere."""
    spec = _top_spec(name.partition(".")[0])
    if not spec:
        return False
    places = list(spec.submodule_search_locations or [])
    if spec.has_location and spec.origin:
        places.append(spec.origin)
    return bool(places) and all(map(is_own_file, places))


def own_source(names: Iterable[str]) -> OwnSource:
    """Follow import statements. Import the names first, so that what their modules add to `sys.path` is there."""
    found, waiting = OwnSource(), list(names)
    while waiting:
        name = waiting.pop()
        found.imported.add(name.partition(".")[0])
        if not is_own(name):
            continue
        for module, path in _sources_along(name):
            if module in found.files:
                continue
            found.files[module] = relative_path(path)
            nodes = list(ast.walk(ast.parse(path.read_bytes(), path))) if path.suffix == ".py" else []
            package = module if path.stem == "__init__" else module.rpartition(".")[0]
            waiting += _imports(nodes, package)
            for node in nodes:
                found.identifiers.update(getattr(node, key, "") for key in ("id", "attr", "name"))
    return found


def content_hash(path: str) -> str:
    """Hash a file or a folder. Python counts without its comments, docstrings and layout."""
    place = Path(path)
    if place.is_dir():
        return key_of(
            {file.relative_to(place).as_posix(): content_hash(str(file)) for file in _files_in(place)}
        )
    return _file_hash(place.absolute(), file_state(path))


@cache
def _file_hash(place: Path, state: object) -> str:
    """`state` changes with the file, which is thus read once and not for every record that names it."""
    if place.suffix == ".py":
        with suppress(SyntaxError):
            return key_of(_bare_source(place.read_bytes()))
    return file_sha256(place)[:12]


def hash_named_files(paths: list[str]) -> dict[str, str]:
    """For the key `files` of a method or a metric."""
    for path in paths:
        if not Path(path).exists():
            raise InputError(
                f"`files` names {path}, which does not exist. A relative path starts at {Path.cwd()}."
            )
    return {path: content_hash(path) for path in paths}


def hashes_of(opened: OpenedFiles) -> dict[str, str]:
    """A file that was edited after it was read gets no hash, so that nothing made from it serves."""
    return {path: content_hash(path) if is_same else "" for path, is_same in opened.read().items()}


def changed_file(hashes: Mapping[str, str]) -> str | None:
    """The first of these files that is gone or no longer has its `content_hash`."""
    for path, then in hashes.items():
        if not Path(path).exists() or content_hash(path) != then:
            return path
    return None


@cache
def our_source(*packages: str) -> str:
    """Hash every file of some of our packages, templates and tables included."""
    files = (path for package in packages for path in _files_in(PACKAGE / package))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:12]


@cache
def installed_versions(top: str) -> dict[str, str]:
    """The version of each distribution that provides a top-level module."""
    with suppress(metadata.PackageNotFoundError):
        name = _DISTRIBUTIONS.get(top, top)
        return {name: metadata.version(name)}
    if top in _DISTRIBUTIONS or top in sys.stdlib_module_names or not _top_spec(top):
        return {}
    return {name: metadata.version(name) for name in sorted(_distributions().get(top, []))}


_distributions = cache(metadata.packages_distributions)


def _files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)


def _top_spec(top: str) -> ModuleSpec | None:
    with suppress(ValueError):
        if spec := find_spec(top):
            return spec
    return PathFinder.find_spec(top, [str(Path.cwd())])


def _sources_along(name: str) -> Iterator[tuple[str, Path]]:
    """Yield the file of a, a.b, a.b.c and so on, for as long as these are modules."""
    top, *rest = name.split(".")
    spec = _top_spec(top) if top else None
    if not spec:
        return
    if spec.origin and Path(spec.origin).is_file():
        yield top, Path(spec.origin)
    folders = [Path(folder) for folder in spec.submodule_search_locations or []]
    for depth, part in enumerate(rest, start=1):
        files = [
            path for folder in folders for path in (folder / part / "__init__.py", folder / f"{part}.py")
        ]
        if source := next((path for path in files if path.is_file()), None):
            yield ".".join([top, *rest[:depth]]), source
        folders = [folder / part for folder in folders]


def _imports(nodes: list[ast.AST], package: str) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            origin = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{origin}.{alias.name}" for alias in node.names)


def _bare_source(source: bytes) -> str:
    """Unlike a dump of the syntax tree, this is the same in each version of Python."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, _MAY_HAVE_A_DOCSTRING) and ast.get_docstring(node) is not None:
            del node.body[0]
    return ast.unparse(tree)
