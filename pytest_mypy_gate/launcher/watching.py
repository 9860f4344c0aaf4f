"""Recording what mypy and its plugins use behind the back of mypy's file cache."""

from __future__ import annotations

import os
import sys
import sysconfig
import threading
from contextlib import contextmanager
from typing import Any, Callable, Iterator, Sequence

import mypy

import pytest_mypy_gate
from pytest_mypy_gate.launcher.files import TrackedFiles
from pytest_mypy_gate.runs import Job, inputs
from pytest_mypy_gate.runs.inputs import Input, Kind, Snapshot

_STDLIB = os.path.join(sysconfig.get_path("stdlib"), "")
# These list folders and look for files by rules that are recorded more narrowly elsewhere.
_NO_PLUGINS = (*(os.path.join(m.__path__[0], "") for m in (mypy, pytest_mypy_gate)), "<frozen imp")
_KIND_OF_EVENT = {
    **dict.fromkeys(["open", "sqlite3.connect"], Kind.FILE),
    **dict.fromkeys(["os.listdir", "os.scandir"], Kind.ENTRIES),
    "glob.glob": Kind.MATCHES,
}
_UNKNOWABLE_EVENTS = {"subprocess.Popen", "os.system", "os.posix_spawn", "os.spawn", "os.fork"}
_UNKNOWABLE_EVENTS |= {"socket.connect", "socket.sendto"}
_ALL_VARIABLES = Input(Kind.ALL_VARIABLES, "the environment")


class _ListedName(str):
    """A variable's name that came from going through them all, as `dict(os.environ)` does."""


class Watcher:
    """Adds to the inputs of `files`. An input too many only costs a run that was not needed."""

    def __init__(self, job: Job, files: TrackedFiles) -> None:
        self.snapshot = Snapshot(dict(os.environ))
        self._files = files
        self._config = job.check.config and files.name_of(str(job.check.config.path))
        self._unwatched = (os.path.join(job.module_cache or "/proc", ""), "/proc/", os.devnull)
        self._modules_before = set(sys.modules)
        self._has_plugins = self._is_finished = False
        self._paused_threads: set[int] = set()  # mypy parses in several at once
        sys.addaudithook(self._audit)

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._paused_threads.add(threading.get_ident())
        try:
            yield
        finally:
            self._paused_threads.discard(threading.get_ident())

    def _is_watching(self) -> bool:
        return not self._is_finished and threading.get_ident() not in self._paused_threads

    def expect_plugins(self) -> None:
        """Also watch what Python does not audit, which has a price."""
        self._has_plugins = True
        for name in ("stat", "lstat", "access"):
            self._watch_call(os, name, lambda path, *_: self._of_path(Kind.TYPE, path))
        environment: Any = type(os.environ)
        names = environment.__iter__
        environment.__iter__ = lambda table: (
            _ListedName(name) if isinstance(name, str) else name for name in names(table)
        )
        self._watch_call(environment, "__iter__", lambda _: _ALL_VARIABLES)
        self._watch_call(environment, "__getitem__", _variable)
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> None:
        """Find nothing, but record each place where Python is about to look for a module."""
        if self._is_watching():
            with self.paused():
                for folder in list(sys.path if path is None else path):
                    entry = os.path.join(folder, name.rpartition(".")[2])
                    for place in (entry, f"{entry}.py") if _is_plugins_code(entry) else ():
                        self._record(self._of_path(Kind.TYPE, place))

    def finish(self) -> None:
        """Stop watching. The plugins' own code is an input too, even if it came as bytecode."""
        self._is_finished = True
        for name in set(sys.modules) - self._modules_before if self._has_plugins else ():
            file = getattr(sys.modules[name], "__dict__", {}).get("__file__")
            if isinstance(file, str) and _is_plugins_code(file):
                self._record(self._of_path(Kind.FILE, file))
        # There is no telling which text a plugin got of a file that has changed since.
        now, values = Snapshot({}), self._files.inputs
        for item in [item for item in values if item.kind is Kind.FILE]:
            if now.value(item, self._files.folder) != values[item]:
                values[item] = "changing"

    def _watch_call(self, owner: object, name: str, input_of: Callable[..., Input | None]) -> None:
        real = getattr(owner, name)

        def watched(*args: Any, **kwargs: Any) -> Any:
            if args and self._is_watching():
                with self.paused():
                    if not sys._getframe(1).f_code.co_filename.startswith(_NO_PLUGINS):
                        self._record(input_of(*args))
            return real(*args, **kwargs)

        setattr(owner, name, watched)
        for supporting in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
            if real in supporting:
                supporting.add(watched)

    def _audit(self, event: str, args: tuple[Any, ...]) -> None:
        is_unknowable = self._has_plugins and event in _UNKNOWABLE_EVENTS
        if not (is_unknowable or event in _KIND_OF_EVENT) or not self._is_watching():
            return
        with self.paused():
            caller = sys._getframe(1).f_code.co_filename
            if is_unknowable:
                self._record(Input(Kind.UNKNOWABLE, event))
            elif _KIND_OF_EVENT[event] is not Kind.FILE:
                if not caller.startswith(_NO_PLUGINS):
                    self._record(self._of_path(_KIND_OF_EVENT[event], args[0] or "."))
            elif caller != inputs.__file__ and not (event == "open" and args[2] & os.O_WRONLY):
                self._record(self._of_path(Kind.FILE, args[0]))

    def _of_path(self, kind: Kind, path: Any) -> Input | None:
        if isinstance(path, int):  # a descriptor
            return None
        path = os.path.abspath(os.fsdecode(path))
        name = self._files.name_of(path)
        # The config's text is part of the job, and reading a pipe or a device would block.
        is_special = kind is Kind.FILE and os.path.exists(path) and not os.path.isfile(path)
        if is_special or name == self._config or path.startswith(self._unwatched):
            return None
        return None if ".pyc" in os.path.basename(path) else Input(kind, name)

    def _record(self, item: Input | None) -> None:
        if item and item not in self._files.inputs:
            self._files.inputs[item] = self.snapshot.value(item, self._files.folder)


def _variable(table: object, name: str | bytes) -> Input:
    is_listed = isinstance(name, _ListedName)
    return _ALL_VARIABLES if is_listed else Input(Kind.VARIABLE, os.fsdecode(name))


def _is_plugins_code(file: str) -> bool:
    is_standard = file.startswith(_STDLIB) and "site-packages" not in file
    return not (is_standard or file.startswith(_NO_PLUGINS))
