"""One view of the files and variables, which all the steps of a run share.

Each input is looked at once. What a mypy process or a later reading finds must agree with that,
or the run starts again: a verdict never mixes two versions of a file.
"""

from __future__ import annotations

import glob
import os
import re
from typing import Collection, Mapping

from pytest_mypy_gate.cache import inputs
from pytest_mypy_gate.cache.inputs import ABSENT, Input, Inputs, Kind, digest
from pytest_mypy_gate.util import GateError


class SourcesChanged(GateError):
    """A file was saved while the gate was at work."""

    def __init__(self, name: str) -> None:
        super().__init__(
            f"files kept changing while mypy read them ({name}). Run again when they are still."
        )


class Snapshot:
    def __init__(self, environment: Mapping[str, str], unsaved: Mapping[str, bytes] = {}) -> None:
        """`unsaved` has an editor's text for some files, by absolute path with forward slashes."""
        self.environment, self.unsaved = environment, unsaved
        self._values = {(Kind.CONTENT, path): digest(data) for path, data in unsaved.items()}

    def value(self, item: Input, folder: str) -> str:
        """Return the value of an input, whose name starts at `folder`."""
        key = (item.kind, _absolute(item.name, folder))
        if key not in self._values:
            self._values[key] = self._look_at(item, key[1], folder)
        return self._values[key]

    def first_change(
        self, recorded: Inputs, folder: str, module_words: Collection[str] = ()
    ) -> Input | None:
        """Return an input that no longer has its recorded value.

        Of the entries of a folder on the import path, only those in `module_words` count.
        """
        for item, old in recorded.items():
            new = self.value(item, folder)
            if new != old and (item.kind is not Kind.MODULES or _differ_in(old, new, module_words)):
                return item
        return None

    def admit(self, recorded: Inputs, folder: str) -> None:
        """Take in the sources that a mypy process has just read, or raise SourcesChanged."""
        for (kind, name), value in recorded.items():
            if kind is Kind.CONTENT or kind is Kind.SOURCES:
                self._require(kind, name, folder, value)

    def read(self, name: str, folder: str) -> bytes | None:
        """Return the bytes of a file, or raise SourcesChanged if mypy saw others."""
        path = _absolute(name, folder)
        data = self.unsaved[path] if path in self.unsaved else read_bytes(path)
        self._require(Kind.CONTENT, name, folder, ABSENT if data is None else digest(data))
        return data

    def _require(self, kind: Kind, name: str, folder: str, value: str) -> None:
        if self._values.setdefault((kind, _absolute(name, folder)), value) != value:
            raise SourcesChanged(name)

    def _look_at(self, item: Input, path: str, folder: str) -> str:
        if item.kind is Kind.VARIABLE:
            value = self.environment.get(item.name)
            return ABSENT if value is None else digest(os.fsencode(value))  # it may be a secret
        if item.kind is Kind.ALL_VARIABLES:
            return digest(ascii(sorted(self.environment.items())).encode())
        if item.kind is Kind.UNKNOWABLE:
            return os.urandom(8).hex()
        try:
            return _on_disk(item, path, folder)
        except (OSError, ValueError):
            return ABSENT


def read_bytes(path: str) -> bytes | None:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return None


def _absolute(name: str, folder: str) -> str:
    path = name if os.path.isabs(name) else f"{folder}/{name}"
    return (os.path.normpath(path) if name.startswith(".") else path).replace(os.sep, "/")


def _on_disk(item: Input, path: str, folder: str) -> str:
    if item.kind is Kind.CONTENT:
        data = read_bytes(path)
        return ABSENT if data is None else digest(data)
    if item.kind is Kind.TYPE:
        return inputs.type_of(os.stat(path))
    if item.kind is Kind.SOURCES:
        return inputs.source_listing(path, os.listdir(path))
    if item.kind in (Kind.MODULES, Kind.ENTRIES):
        return inputs.listing(os.listdir(path))
    if item.kind is Kind.MATCHES:
        matches = glob.glob(os.path.join(glob.escape(folder), item.name), recursive=True)
        return inputs.without_prefix(inputs.listing(inputs.portable(m, folder) for m in matches))
    return path


def _differ_in(old: str, new: str, module_words: Collection[str]) -> bool:
    """Tell whether an entry that came or went could be a module that mypy looked for."""
    changed = set(old.split("/")) ^ set(new.split("/"))
    return any(re.sub(r"(\.pyi?|-stubs)$", "", name).lower() in module_words for name in changed)
