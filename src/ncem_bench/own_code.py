"""The user's own code and files, as opposed to installed packages: where it fails, and what it reads."""

import os
import sys
import sysconfig
import time
import traceback
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import invalidate_caches
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import source_from_cache
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NamedTuple

from ncem_bench.errors import InputError
from ncem_bench.files import relative_path

PACKAGE = Path(__file__).parent
_LIBRARY_FOLDERS = {"site-packages", "dist-packages", ".snakemake"}
_SYSTEM = (
    *(sys.prefix, sys.base_prefix),
    *("/dev", "/etc", "/proc", "/sys", "/usr", "/Library", "/System", "C:/Windows"),
)
_KERNEL_CACHE = (".nbi", ".nbc")


class FileState(NamedTuple):
    modified: int
    size: int
    inode_changed: int


_watchers: list["OpenedFiles"] = []


@cache
def is_own_file(file: str) -> bool:
    path, libraries = Path(file), (PACKAGE, Path(sysconfig.get_path("stdlib")))
    return not (_LIBRARY_FOLDERS & set(path.parts) or any(map(path.is_relative_to, libraries)))


def own_modules() -> dict[str, ModuleType]:
    """The user's Python files that this process has imported."""
    imported = dict(sys.modules)
    # Libraries hold thousands of modules, which are quickest to skip by their package.
    libraries = {name for name in imported if "." not in name and _is_library(imported[name])}
    modules = {name: imported[name] for name in imported if name.partition(".")[0] not in libraries}
    files = {name: _file_of(module) for name, module in modules.items()}
    # A package with compiled code cannot be imported twice, and is a library wherever it lies.
    compiled = {name.partition(".")[0] for name, file in files.items() if file.endswith((".so", ".pyd"))}
    own = {}
    for name, file in files.items():
        is_source = file.endswith(".py") and os.sep in file
        is_the_script = name.endswith("main__")  # __main__, or multiprocessing's __mp_main__
        if is_source and not is_the_script and is_own_file(file) and name.partition(".")[0] not in compiled:
            own[name] = modules[name]
    return own


def _file_of(module: object) -> str:
    """Or nothing. Asking for the attribute would make a lazy module load itself."""
    return str(getattr(module, "__dict__", {}).get("__file__") or "")


def _is_library(module: object) -> bool:
    file = _file_of(module)
    return bool(file) and not is_own_file(file)


def describe_error(error: BaseException) -> str:
    """One line, which ends with the last place in the user's code that the error passed through."""
    message = " ".join([str(error), *getattr(error, "__notes__", [])])
    if isinstance(error, InputError):
        return message
    place = ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        file = frame.f_code.co_filename
        if Path(file).is_absolute() and is_own_file(file):
            place = f" ({relative_path(file)}, line {line})"
    return f"{type(error).__name__}: {message}{place}"


@contextmanager
def fresh_imports(spared: Collection[str] = ()) -> Iterator[None]:
    """Within the block the user's modules are read from disk again, as in a new process. `spared` ones are not."""

    def take_out() -> dict[str, ModuleType]:
        return {name: sys.modules.pop(name) for name in own_modules() if name not in spared}

    hidden = take_out()
    invalidate_caches()
    try:
        yield
    finally:
        take_out()
        sys.modules.update(hidden)


class _SourceOnlyLoader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


class _OwnModuleFinder:
    def find_spec(self, fullname: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(fullname, path, target)
        if spec and spec.origin and type(spec.loader) is SourceFileLoader and is_own_file(spec.origin):
            spec.loader = _SourceOnlyLoader(fullname, spec.origin)
        return spec


@cache
def ignore_own_bytecode() -> None:
    """Run the user's source, which is what we hash. Python trusts bytecode if a file keeps its size and time."""
    sys.meta_path.insert(sys.meta_path.index(PathFinder), _OwnModuleFinder())


class OpenedFiles:
    """Notes the files that are opened from Python while it is entered, imported modules included."""

    def __init__(self) -> None:
        self._states: dict[str, FileState | None] = {}
        self._written: set[str] = set()

    def __enter__(self) -> "OpenedFiles":
        _listen()
        self._started = time.time_ns()
        _watchers.append(self)
        return self

    def __exit__(self, *_: object) -> None:
        _watchers.remove(self)

    def note(self, file: str, is_written: bool = False) -> None:
        if "__pycache__" in file:  # Reading a module's bytecode counts as reading its source.
            if is_written or not file.endswith(".pyc"):
                return
            with suppress(ValueError):
                file = source_from_cache(file)
        file = os.path.abspath(file)  # noqa: PTH100
        if is_written:
            self._written.add(file)
        elif file not in self._states:
            state = file_state(file)
            self._states[file] = state
            if state and self._started <= state.modified <= time.time_ns():
                self._written.add(file)  # by a program that the user's code has started

    def read(self) -> dict[str, bool]:
        """Each of the user's files that was read and not written, and whether it is still as it was then."""
        return {
            relative_path(file): file_state(file) == state
            for file, state in sorted(self._states.items())
            if state and file not in self._written and file_state(file) and is_own_input(Path(file))
        }

    def missed(self) -> list[str]:
        """The user's files that could not be read, since they did not exist."""
        absent = (file for file, state in self._states.items() if not state and not Path(file).exists())
        return sorted(
            relative_path(file) for file in absent if file not in self._written and is_own_input(Path(file))
        )


def file_state(file: str) -> FileState | None:
    """Unzipping can restore a file's size and time of modification, but not the time at which its inode changed."""
    with suppress(OSError, ValueError):
        if Path(file).is_file():
            status = Path(file).stat()
            return FileState(status.st_mtime_ns, status.st_size, status.st_ctime_ns)
    return None


def is_own_input(path: Path) -> bool:
    """Hidden folders, such as ~/.cache, belong to the libraries that use them."""
    here = Path.cwd()
    in_system = any(path.is_relative_to(folder) and not here.is_relative_to(folder) for folder in _SYSTEM)
    in_hidden = any(name[0] == "." and name != ".." for name in Path(relative_path(path)).parent.parts)
    return is_own_file(str(path)) and not (in_system or in_hidden or path.suffix in _KERNEL_CACHE)


@cache
def _listen() -> None:
    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if not _watchers or event != "open":
            return
        file, _, flags = arguments
        if isinstance(file, int):
            return  # It is open already.
        for watcher in _watchers:
            watcher.note(os.fsdecode(file), is_written=bool(flags & (os.O_WRONLY | os.O_RDWR)))

    sys.addaudithook(hear)
