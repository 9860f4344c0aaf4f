"""The facts on which a mypy run depended.

The launcher records each input's value as mypy or a plugin uses it, and a later run probes it
again. Modification times play no part.
"""

from __future__ import annotations

import enum
import functools
import glob
import hashlib
import os
import re
import stat
from pathlib import Path
from typing import Iterable, Mapping, NamedTuple

from pytest_mypy_gate.errors import GateError

ABSENT = "absent"
ALL_VARIABLES = "*"  # stands for the names of them all
_TELLING_FILES = (".py", ".pyi", ".gitignore", "pyvenv.cfg")


class Kind(str, enum.Enum):
    CONTENT = "the content of"
    TABLE = "a table in"
    TYPE = "the presence of"  # as a file or a folder
    SOURCES = "the sources in"  # the entries that the search for sources cares about
    MODULES = "the modules in"  # all entries, of which only those of imported names count
    ENTRIES = "the entries of"
    MATCHES = "the matches of"
    VARIABLE = "the variable"
    PLACE = "the place of"  # the absolute path
    UNKNOWABLE = "a plugin's use of"  # another program or the network, which never holds


class Input(NamedTuple):
    kind: Kind
    name: str  # a portable path, unless the kind says otherwise
    keys: tuple[str, ...] = ()  # of a table in a TOML file

    def __str__(self) -> str:
        return f"{self.kind.value} {self.name}"


class Inputs(NamedTuple):
    values: Mapping[Input, str]
    module_words: frozenset[str] = frozenset()  # every part of a name that mypy looked up


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]


def portable(path: str, folder: str) -> str:
    """Spell a path inside the folder relative to it, so that the cache can move with it."""
    path = os.path.normpath(os.path.join(folder, path))
    if path == folder or path.startswith(os.path.join(folder, "")):
        path = path[len(folder) :].lstrip(os.sep) or "."
    return path.replace(os.sep, "/")


def type_of(status: os.stat_result | None) -> str:
    if status is None:
        return ABSENT
    return "folder" if stat.S_ISDIR(status.st_mode) else "file"


def listing(names: Iterable[str]) -> str:
    return "/".join(sorted(names))


def source_listing(folder: str, names: Iterable[str]) -> str:
    def is_searched(name: str) -> bool:
        is_hidden = name.startswith(".") or name == "__pycache__"
        return not is_hidden and os.path.isdir(os.path.join(folder, name))

    return listing(name for name in names if name.endswith(_TELLING_FILES) or is_searched(name))


class Prober:
    """Tells the present value of inputs, and looks at each only once."""

    def __init__(self, folder: str, environment: Mapping[str, str]) -> None:
        self._folder = folder
        self._environment = environment
        self.value = functools.lru_cache(None)(self._value)

    def first_change(self, inputs: Inputs) -> Input | None:
        for item, old in inputs.values.items():
            new = self.value(item)
            if new != old and (item.kind is not Kind.MODULES or _is_imported(old, new, inputs)):
                return item
        return None

    def _value(self, item: Input) -> str:
        if item.kind is Kind.VARIABLE:
            is_all = item.name == ALL_VARIABLES
            value = listing(self._environment) if is_all else self._environment.get(item.name)
            return ABSENT if value is None else digest(os.fsencode(value))  # it may be a secret
        if item.kind is Kind.UNKNOWABLE:
            return os.urandom(8).hex()
        try:
            return self._on_disk(item, os.path.join(self._folder, item.name))
        except (OSError, ValueError, GateError):
            return ABSENT

    def _on_disk(self, item: Input, path: str) -> str:
        if item.kind is Kind.CONTENT:
            with open(path, "rb") as file:
                return digest(file.read())
        if item.kind is Kind.TYPE:
            return type_of(os.stat(path))
        if item.kind is Kind.SOURCES:
            return source_listing(path, os.listdir(path))
        if item.kind in (Kind.MODULES, Kind.ENTRIES):
            return listing(os.listdir(path))
        if item.kind is Kind.MATCHES:
            pattern = os.path.join(glob.escape(self._folder), item.name)
            return listing(portable(m, self._folder) for m in glob.glob(pattern, recursive=True))
        if item.kind is Kind.TABLE:
            return _table_digest(Path(path), item.keys)
        return os.path.normpath(path)


def _is_imported(old: str, new: str, inputs: Inputs) -> bool:
    """Tell whether an entry that came or went could be a module that mypy looked for."""
    changed = set(old.split("/")) ^ set(new.split("/"))
    stems = (re.sub(r"(\.pyi?|-stubs)$", "", name).lower() for name in changed)
    return not inputs.module_words.isdisjoint(stems)


def _table_digest(path: Path, keys: tuple[str, ...]) -> str:
    from pytest_mypy_gate.settings.toml import read_table  # the launcher seldom needs TOML

    value: object = read_table(path)
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return digest(ascii(value).encode())
