"""What a user's code learns without opening a file: environment variables, whether a path exists, a folder's names.

Each is named by a key such as `variable:NAME`, `path:FILE` or `folder:DIR`, and has a state that can be compared later.
"""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import wraps
from pathlib import Path
from typing import Any

from ncem_bench.files import key_of, relative_path
from ncem_bench.own_code import PACKAGE, OpenedFiles, is_own_file, is_own_input

_ABSENT = "absent"
_WHOLE_ENVIRONMENT = "environment:"
# These only pass a question on. Whoever called them has asked it.
_GO_BETWEENS = {
    "os",
    "genericpath",
    "posixpath",
    "ntpath",
    "pathlib",
    "glob",
    "collections",
    "_collections_abc",
    "contextlib",
}
_WORDING = {
    "variable": "the environment variable {}",
    "path": "whether {} exists",
    "folder": "the names in the folder {}",
    "environment": "the whole environment",
}


def state_of(key: str) -> str:
    kind, _, name = key.partition(":")
    if kind == "variable":
        # A hash, since the value may be a secret.
        return key_of(os.environ[name]) if name in os.environ else _ABSENT
    if kind == "environment":
        return key_of(dict(os.environ))
    if kind == "folder" and Path(name).is_dir():
        names = (path.name for path in Path(name).iterdir())
        return key_of(sorted(each for each in names if each != "__pycache__" and not each.startswith(".")))
    return "present" if Path(name).exists() else _ABSENT


def first_change(states: Mapping[str, str]) -> str:
    """In words, the first of these that is no longer as it was, or nothing."""
    for key, state in states.items():
        if state_of(key) != state:
            kind, _, name = key.partition(":")
            return _WORDING[kind].format(name)
    return ""


class Surroundings:
    """Notes what is asked within `watched`. Python announces none of this, so its functions are wrapped meanwhile."""

    def __init__(self) -> None:
        self._states: dict[str, str] = {}
        self._is_noting = False  # Noting asks such questions itself.

    def found(self, opened: OpenedFiles) -> dict[str, str]:
        """What the code itself has changed since it asked, such as a checkpoint, is its output and is left out."""
        states = self._states | {f"path:{path}": _ABSENT for path in opened.missed()}
        return {key: state for key, state in sorted(states.items()) if state_of(key) == state}

    @contextmanager
    def watched(self) -> Iterator[None]:
        environment = type(os.environ)
        questions: list[tuple[Any, str, Callable[..., str]]] = [
            (environment, "__getitem__", lambda _, name: f"variable:{os.fsdecode(name)}"),
            (environment, "__iter__", lambda _: _WHOLE_ENVIRONMENT),
            *((os, name, _path_key) for name in ("stat", "lstat", "access")),
            *((os, name, _folder_key) for name in ("listdir", "scandir")),
        ]
        with ExitStack() as stack:
            for owner, name, key_for in questions:
                original = getattr(owner, name)
                stack.callback(setattr, owner, name, original)
                setattr(owner, name, self._noting(original, key_for))
            yield

    def _noting(self, function: Callable[..., Any], key_for: Callable[..., str]) -> Callable[..., Any]:
        @wraps(function)
        def noting(*arguments: Any, **options: Any) -> Any:
            if not self._is_noting:
                self._is_noting = True
                try:
                    with suppress(OSError, TypeError, ValueError):
                        self._note(key_for(*arguments, **options), _asking_file())
                finally:
                    self._is_noting = False
            return function(*arguments, **options)

        return noting

    def _note(self, key: str, asker: str) -> None:
        is_our_question = "importlib" in asker or asker.startswith(str(PACKAGE))
        if not key or key in self._states or is_our_question:
            return
        is_asked_by_the_user = os.sep in asker and is_own_file(asker)
        # A library may list the user's folder or miss the user's file. Its variables and its scratch files are its own.
        state = state_of(key)
        is_a_missing_file = key.startswith("path:") and state == _ABSENT
        if is_asked_by_the_user or key.startswith("folder:") or is_a_missing_file:
            self._states[key] = state


def _asking_file() -> str:
    frame: Any = sys._getframe(2)
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in _GO_BETWEENS:
        frame = frame.f_back
    return frame.f_code.co_filename


def _path_key(path: Any, *_: Any, dir_fd: int | None = None, **__: Any) -> str:
    name = _own_name(path) if dir_fd is None else ""
    return f"path:{name}" if name else ""


def _folder_key(path: Any = ".") -> str:
    name = _own_name(path)
    return f"folder:{name}" if name else ""


def _own_name(path: Any) -> str:
    """Relative, so that the project can move."""
    path = os.fsdecode(path)
    # Libraries ask about their own files all the time, and this would count in the fit's time.
    if not is_own_file(path):
        return ""
    name = relative_path(path)
    is_hidden = any(part.startswith(".") and part != ".." for part in Path(name).parts)
    return name if not is_hidden and "__pycache__" not in name and is_own_input(Path(name).resolve()) else ""
