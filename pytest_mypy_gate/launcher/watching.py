"""Seeing what mypy and its plugins use behind the back of mypy's file cache."""

from __future__ import annotations

import os
import sys
import sysconfig
import threading
from contextlib import contextmanager
from types import FrameType
from typing import Any, Callable, Iterator, Sequence

import mypy

import pytest_mypy_gate
from pytest_mypy_gate.cache.inputs import Input, Kind
from pytest_mypy_gate.cache.snapshot import Snapshot
from pytest_mypy_gate.launcher.files import TrackedFiles, stamp

_STDLIB = os.path.join(sysconfig.get_path("stdlib"), "")
_NO_PLUGINS = tuple(os.path.join(package.__path__[0], "") for package in (mypy, pytest_mypy_gate))
_KIND_OF_EVENT = {
    "open": Kind.CONTENT,
    "sqlite3.connect": Kind.CONTENT,
    "os.listdir": Kind.ENTRIES,
    "os.scandir": Kind.ENTRIES,
    "glob.glob": Kind.MATCHES,
}
_UNKNOWABLE_EVENTS = frozenset(
    [
        *("subprocess.Popen", "os.system", "os.posix_spawn", "os.spawn", "os.fork"),
        *("socket.connect", "socket.sendto"),
    ]
)
_ALL_VARIABLES = Input(Kind.ALL_VARIABLES, "the environment")


class _ListedName(str):
    """A variable's name that came from going through them all, as `dict(os.environ)` does."""


class Watcher:
    """Records inputs. mypy's own join those of `files`, and those of plugins are kept apart.

    A plugin is asked only about the modules that are being checked, and nothing tells which
    result came of which input. So its inputs outlast quick runs, and a change in one starts cold.
    """

    def __init__(self, files: TrackedFiles, config_file: str, module_cache: str | None) -> None:
        self._files = files
        self._config_file = files.name_of(config_file)  # its text is part of the question
        self._unwatched = (os.path.join(module_cache or "/proc", ""), "/proc/")
        self.snapshot = Snapshot(dict(os.environ))
        self._plugin_inputs: dict[Input, str] = {}
        self._stamps: dict[str, tuple[int, ...]] = {}
        self._written: set[str] = set()
        self._modules_before = set(sys.modules)
        self._has_plugins = False
        self._paused_threads: set[int] = set()  # mypy parses in several at once
        self._is_finished = False
        sys.addaudithook(self._audit)

    @contextmanager
    def paused(self) -> Iterator[None]:
        thread = threading.get_ident()
        was_paused = thread in self._paused_threads
        self._paused_threads.add(thread)
        try:
            yield
        finally:
            if not was_paused:
                self._paused_threads.remove(thread)

    @property
    def _is_paused(self) -> bool:
        return self._is_finished or threading.get_ident() in self._paused_threads

    def record(self, kind: Kind, path: str) -> None:
        item = Input(kind, self._files.name_of(path))
        with self.paused():
            self._files.inputs.setdefault(item, self.snapshot.value(item, self._files.folder))

    def expect_plugins(self) -> None:
        """Also watch what Python does not audit, which has a price."""
        self._has_plugins = True
        for name in ("stat", "lstat", "access"):
            self._watch_call(os, name, self._presence)
        environment: Any = type(os.environ)
        names = environment.__iter__
        environment.__iter__ = lambda variables: map(_as_listed, names(variables))
        self._watch_call(environment, "__iter__", lambda _: _ALL_VARIABLES)
        self._watch_call(environment, "__getitem__", lambda _, name: _variable(name))
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> None:
        """Find nothing, but record each place where Python is about to look for a module."""
        if self._is_paused:
            return
        child = name.rpartition(".")[2]
        with self.paused():
            folders = list(sys.path if path is None else path)
        for folder in folders:
            for entry in (os.path.join(folder, child), os.path.join(folder, f"{child}.py")):
                if _is_plugins_code(entry):
                    self._record_for_plugin(Input(Kind.TYPE, self._files.name_of(entry)))

    def finish(self) -> dict[Input, str]:
        """Stop watching, and return the plugins' inputs, their own code among them."""
        self._is_finished = True
        if not self._has_plugins:
            return {}
        for name in set(sys.modules) - self._modules_before:
            file = getattr(sys.modules[name], "__dict__", {}).get("__file__")
            if isinstance(file, str) and _is_plugins_code(file):
                self._record_for_plugin(Input(Kind.CONTENT, self._files.name_of(file)))
        return {i: value for i, value in self._plugin_inputs.items() if i.name not in self._written}

    def changed_files(self) -> list[str]:
        """Return the files that changed after a plugin had read them."""
        names = sorted(self._stamps.keys() - self._written)
        return [name for name in names if stamp(name) != self._stamps[name]]

    def _watch_call(self, owner: object, name: str, input_of: Callable[..., Input | None]) -> None:
        real = getattr(owner, name)

        def watched(*args: Any, **kwargs: Any) -> Any:
            item = input_of(*args) if args and self._is_plugins_call() else None
            if item:
                self._record_for_plugin(item)
            return real(*args, **kwargs)

        setattr(owner, name, watched)
        for supporting in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
            if real in supporting:
                supporting.add(watched)

    def _presence(self, path: Any, *other_args: object) -> Input | None:
        is_descriptor = isinstance(path, int)
        return None if is_descriptor else Input(Kind.TYPE, self._files.name_of(os.fsdecode(path)))

    def _audit(self, event: str, args: tuple[Any, ...]) -> None:
        if event in _KIND_OF_EVENT:
            if not (self._files.is_reading or self._is_paused or isinstance(args[0], int)):
                self._file_used(event, args)
        elif event in _UNKNOWABLE_EVENTS and self._is_plugins_call():
            self._record_for_plugin(Input(Kind.UNKNOWABLE, event))

    def _file_used(self, event: str, args: tuple[Any, ...]) -> None:
        path = os.fsdecode(args[0] or ".")
        if path.endswith(".pyc") or path.startswith(self._unwatched):
            return
        kind, path = _KIND_OF_EVENT[event], os.path.abspath(path)
        name = self._files.name_of(path)
        if name == self._config_file or path.startswith(self._unwatched):
            return
        if event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR):
            self._written.add(name)
            return
        with self.paused():
            if kind is Kind.CONTENT and os.path.exists(path) and not os.path.isfile(path):
                return  # reading a pipe or a device would block
        is_import = _caller(sys._getframe(2)).startswith("<frozen importlib")
        if is_import and kind is Kind.ENTRIES:
            return  # `find_spec` records just the entries that matter
        if self._is_plugins_call() or (is_import and self._has_plugins and _is_plugins_code(path)):
            self._record_for_plugin(Input(kind, name))
        elif kind is not Kind.ENTRIES and not is_import:
            self.record(kind, name)

    def _record_for_plugin(self, item: Input) -> None:
        if item not in self._plugin_inputs:
            with self.paused():
                if item.kind is Kind.CONTENT:
                    self._stamps[item.name] = stamp(item.name)
                self._plugin_inputs[item] = self.snapshot.value(item, self._files.folder)

    def _is_plugins_call(self) -> bool:
        if self._is_paused or not self._has_plugins:
            return False
        with self.paused():  # looking at a frame is itself audited
            frame: FrameType | None = sys._getframe(1)
            while frame and not _is_plugins_code(_caller(frame)):
                frame = frame.f_back
        return frame is not None


def _as_listed(name: str | bytes) -> str | bytes:
    return _ListedName(name) if isinstance(name, str) else name


def _variable(name: str | bytes) -> Input:
    is_listed = isinstance(name, _ListedName)
    return _ALL_VARIABLES if is_listed else Input(Kind.VARIABLE, os.fsdecode(name))


def _caller(frame: FrameType) -> str:
    return frame.f_code.co_filename


def _is_plugins_code(file: str) -> bool:
    is_standard = file.startswith(_STDLIB) and "site-packages" not in file
    return not (is_standard or file.startswith(("<", *_NO_PLUGINS)))
