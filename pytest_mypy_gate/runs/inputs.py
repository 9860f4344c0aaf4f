"""The facts on which a run depended, such as the content of a file.

The launcher records each input's value as mypy or a plugin uses it, and a later run compares that
with a `Snapshot`. Modification times play no part.
"""

from __future__ import annotations

import enum
import functools
import glob
import hashlib
import os
import re
import stat
import sys
from pathlib import Path
from typing import Collection, Iterable, Iterator, Mapping, NamedTuple

from pytest_mypy_gate.util import GateError
from pytest_mypy_gate.util.paths import has_code

ABSENT = "absent"
# `uv run --with` starts the gate from a new environment each time. So inputs name the prefix that
# they were recorded under, and paths below that are read as lying below today's.
PREFIX = os.path.join(sys.prefix, "").replace(os.sep, "/")
_TELLING_FILES = (".py", ".pyi", ".gitignore", "pyvenv.cfg")


class Kind(str, enum.Enum):
    SOURCE = "the content of"  # a file that mypy found, whether or not it read it
    FILE = "the text of"  # any other that it or a plugin opened
    TYPE = "the presence of"  # as a file or a folder
    SOURCES = "the sources in"  # the entries that the search for sources cares about
    MODULES = "the modules in"  # all entries, of which only those of imported names count
    ENTRIES = "the entries of"
    MATCHES = "the matches of"
    VARIABLE = "the variable"
    # A plugin's use of these two does not tell what it depends on. The ledger does not heed them.
    ALL_VARIABLES = "a plugin's copy of"
    UNKNOWABLE = "a plugin's use of"  # another program or the network, which never holds

    __hash__ = str.__hash__  # Enum's is several times slower


class Input(NamedTuple):
    kind: Kind
    name: str  # a path as `spelled` gives it, unless the kind says otherwise

    def __str__(self) -> str:
        return f"{self.kind.value} {self.name}"


class Inputs(NamedTuple):
    values: Mapping[Input, str] = {}
    module_words: frozenset[str] = frozenset()  # every part of a name that mypy looked up
    prefix: str = PREFIX

    def here(self) -> Inputs:
        """Return the same inputs for today's prefix."""
        if self.prefix == PREFIX:
            return self
        moved = functools.partial(re.sub, f"^{re.escape(self.prefix)}", lambda _: PREFIX)
        values = {Input(kind, moved(name)): value for (kind, name), value in self.values.items()}
        return Inputs(values, self.module_words)


class SourcesChanged(GateError):
    """A file was saved while the gate was at work."""

    def __init__(self, name: str) -> None:
        super().__init__(
            f"files kept changing while mypy read them ({name}). Run again when they are still."
        )


class Snapshot:
    """One view of the files and variables, which all the steps of a command share.

    Each input is looked at once. What a mypy process or a later reading finds must agree with that,
    or the command starts again: a verdict never mixes two versions of a file.
    """

    def __init__(self, environment: Mapping[str, str], unsaved: Mapping[str, bytes] = {}) -> None:
        """`unsaved` has an editor's text for some files, by absolute path with forward slashes."""
        self.environment, self.unsaved = environment, unsaved
        self._values = {(Kind.SOURCE, path): digest(data) for path, data in unsaved.items()}

    def value(self, item: Input, folder: str) -> str:
        """Return the value of an input, whose name starts at `folder`."""
        key = (item.kind, _absolute(item.name, folder))
        if key not in self._values:
            try:
                self._values[key] = self._look_at(item, key[1], folder)
            except (OSError, ValueError):
                self._values[key] = ABSENT
        return self._values[key]

    def changes(self, recorded: Inputs, folder: str) -> Iterator[Input]:
        """Yield the inputs that no longer have their recorded values, where that can matter."""
        for item, old in recorded.here().values.items():
            new = self.value(item, folder)
            if new != old and _matters(item, folder, old, new, recorded.module_words):
                yield item

    def admit(self, recorded: Inputs, folder: str) -> None:
        """Take in the sources that a mypy process has just read, or raise SourcesChanged."""
        for item, value in recorded.values.items():
            if item.kind is Kind.SOURCE or item.kind is Kind.SOURCES:
                self._require(item, folder, value)

    def read(self, name: str, folder: str) -> bytes | None:
        """Return the bytes of a file, or raise SourcesChanged if mypy saw others."""
        path = _absolute(name, folder)
        data = self.unsaved[path] if path in self.unsaved else read_bytes(path)
        self._require(Input(Kind.SOURCE, name), folder, content(data))
        return data

    def _require(self, item: Input, folder: str, value: str) -> None:
        seen = self._values.setdefault((item.kind, _absolute(item.name, folder)), value)
        if seen != value and _matters(item, folder, seen, value):
            raise SourcesChanged(item.name)

    def _look_at(self, item: Input, path: str, folder: str) -> str:
        if item.kind is Kind.SOURCE or item.kind is Kind.FILE:
            return content(read_bytes(path))
        if item.kind is Kind.TYPE:
            return type_of(os.stat(path))
        if item.kind is Kind.SOURCES:
            return source_listing(path, os.listdir(path))
        if item.kind is Kind.MODULES or item.kind is Kind.ENTRIES:
            return listing(os.listdir(path))
        if item.kind is Kind.MATCHES:
            return listing(glob.glob(os.path.join(glob.escape(folder), item.name), recursive=True))
        if item.kind is Kind.VARIABLE:
            value = self.environment.get(item.name)
            return ABSENT if value is None else digest(os.fsencode(value))  # it may be a secret
        if item.kind is Kind.ALL_VARIABLES:
            return digest(ascii(sorted(self.environment.items())).encode())
        return os.urandom(8).hex()


def _matters(item: Input, folder: str, old: str, new: str, words: Collection[str] = ()) -> bool:
    """Tell whether a change can concern mypy. Most entries that come into a folder cannot."""
    came_or_went = set(old.split("/")) ^ set(new.split("/"))
    if item.kind is Kind.MODULES:
        return any(re.sub(r"(\.pyi?|-stubs)$", "", name).lower() in words for name in came_or_went)
    if item.kind is Kind.SOURCES:  # a folder that went has an input of its own
        paths = (Path(folder, item.name, name) for name in came_or_went - {"", ABSENT})
        return any(path.name.endswith(_TELLING_FILES) or has_code(path) for path in paths)
    return True


def digest(data: bytes) -> str:
    return hashlib.sha1(data).hexdigest()[:24]  # as mypy and git do; SHA-256 takes twice as long


def content(data: bytes | None) -> str:
    return ABSENT if data is None else digest(data)


def status(path: str | Path) -> os.stat_result | None:
    try:
        return os.stat(path)
    except OSError:
        return None


def type_of(found: os.stat_result | None) -> str:
    return ABSENT if found is None else "folder" if stat.S_ISDIR(found.st_mode) else "file"


def listing(names: Iterable[str]) -> str:
    return "/".join(sorted(names))


def source_listing(folder: str, names: list[str]) -> str:
    visible = (name for name in names if not name.startswith(".") and name != "__pycache__")
    folders = {name for name in visible if os.path.isdir(os.path.join(folder, name))}
    return listing(folders.union(name for name in names if name.endswith(_TELLING_FILES)))


def read_bytes(path: str) -> bytes | None:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return None


def spelled(path: str, folder: str) -> str:
    """Spell a path in one way: from the folder if it lies inside, and else in full."""
    inside = folder.rstrip(os.sep) + os.sep
    path = os.path.normpath(path if os.path.isabs(path) else inside + path)
    if path == folder or path.startswith(inside):
        path = path[len(folder) :].lstrip(os.sep) or "."
    return path.replace(os.sep, "/")


@functools.lru_cache(None)  # each target asks about the same files
def _absolute(name: str, folder: str) -> str:
    path = name if os.path.isabs(name) else f"{folder}/{name}"
    return (os.path.normpath(path) if name.startswith(".") else path).replace(os.sep, "/")
