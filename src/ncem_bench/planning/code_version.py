"""Name the code that a result depends on, without importing it."""

import ast
import hashlib
import sys
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path

import ncem_bench

# These only word errors, write files and list the public names.
_NO_EFFECT = {"ncem_bench", "ncem_bench.errors", "ncem_bench.files"}
_DISTRIBUTIONS = {"sklearn": "scikit-learn", "skmultilearn": "scikit-multilearn", "arff": "liac-arff"}


def code_version(*names: str) -> str:
    """Hash these modules or classes and all that they import.

    Our code and the user's count by syntax tree, so comments, docstrings and layout do not. Installed
    packages count by version.
    """
    return hashlib.sha256(repr(sorted(dependencies(*names).items())).encode()).hexdigest()[:12]


def folder_version(folder: Path) -> str:
    """Hash every file of a package, templates and tables included."""
    files = sorted(path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:12]


def dependencies(*names: str) -> dict[str, str]:
    """Map each source module reached to its hash, and each installed package to its version."""
    found: dict[str, str] = {}
    waiting = list(names)
    while waiting:
        name = _through_public_api(waiting.pop())
        top = name.partition(".")[0]
        if top in sys.stdlib_module_names:
            continue
        if top != "ncem_bench" and _is_installed(top):
            found[top] = installed_version(top)
            continue
        for module, path in _sources_along(name):
            if module not in found and module not in _NO_EFFECT:
                found[module], imported = _read(module, path, path.read_bytes())
                waiting.extend(imported)
    return found


def _through_public_api(name: str) -> str:
    package, _, rest = name.partition(".")
    home = ncem_bench._HOMES.get(rest.partition(".")[0]) if package == "ncem_bench" else None
    return f"ncem_bench.{home}" if home else name


def _top_spec(top: str) -> ModuleSpec | None:
    try:
        spec = find_spec(top)
    except ValueError:
        spec = None
    return spec or PathFinder.find_spec(top, [str(Path.cwd())])


def _is_installed(top: str) -> bool:
    spec = _top_spec(top)
    places = [spec.origin, *(spec.submodule_search_locations or [])] if spec else []
    return any({"site-packages", "dist-packages"} & set(Path(place).parts) for place in places if place)


@cache
def installed_version(top: str) -> str:
    try:
        return metadata.version(_DISTRIBUTIONS.get(top, top))
    except metadata.PackageNotFoundError:
        return " ".join(metadata.version(name) for name in sorted(set(_distributions().get(top, []))))


_distributions = cache(metadata.packages_distributions)


def _sources_along(name: str) -> Iterator[tuple[str, Path]]:
    """Yield the file of a, a.b, a.b.c and so on, for as long as these are modules."""
    top, *rest = name.split(".")
    spec = _top_spec(top) if top else None
    if spec and spec.origin and Path(spec.origin).is_file():
        yield top, Path(spec.origin)
    folders = [Path(folder) for folder in spec.submodule_search_locations or []] if spec else []
    for depth, part in enumerate(rest, start=1):
        files = [
            path for folder in folders for path in (folder / part / "__init__.py", folder / f"{part}.py")
        ]
        if source := next((path for path in files if path.is_file()), None):
            yield ".".join([top, *rest[:depth]]), source
        folders = [folder / part for folder in folders]


@cache
def _read(module: str, path: Path, source: bytes) -> tuple[str, list[str]]:
    """Return the hash of a module's syntax tree, and the names that it imports."""
    if path.suffix != ".py":
        return hashlib.sha256(source).hexdigest(), []
    tree, imported = ast.parse(source, path), list[str]()
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imported += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            origin = resolve_name("." * node.level + (node.module or ""), package)
            imported += [f"{origin}.{alias.name}" for alias in node.names]
        elif (
            isinstance(node, ast.Attribute)
            and isinstance(node.value, ast.Name)
            and node.value.id == "ncem_bench"
        ):
            imported.append(f"ncem_bench.{node.attr}")
        elif (
            isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
            and ast.get_docstring(node) is not None
        ):
            del node.body[0]
    return hashlib.sha256(ast.dump(tree).encode()).hexdigest(), imported
