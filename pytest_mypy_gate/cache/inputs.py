"""The facts on which a mypy run depended, such as the content of a file.

The launcher records each input's value as mypy or a plugin uses it, and a later run compares that
with a `Snapshot`. Modification times play no part.
"""

from __future__ import annotations

import enum
import hashlib
import os
import stat
import sys
from typing import Iterable, Mapping, NamedTuple

ABSENT = "absent"
_TELLING_FILES = (".py", ".pyi", ".gitignore", "pyvenv.cfg")


class Kind(str, enum.Enum):
    CONTENT = "the content of"
    TYPE = "the presence of"  # as a file or a folder
    SOURCES = "the sources in"  # the entries that the search for sources cares about
    MODULES = "the modules in"  # all entries, of which only those of imported names count
    ENTRIES = "the entries of"
    MATCHES = "the matches of"
    VARIABLE = "the variable"
    PLACE = "the place of"  # the absolute path
    # A plugin's use of these two does not tell what it depends on. Only exact runs heed them.
    ALL_VARIABLES = "a plugin's copy of"
    UNKNOWABLE = "a plugin's use of"  # another program or the network, which never holds

    __hash__ = str.__hash__  # Enum's is several times slower


ONLY_FOR_EXACT_RUNS = (Kind.ALL_VARIABLES, Kind.UNKNOWABLE)


class Input(NamedTuple):
    kind: Kind
    name: str  # a path as `portable` spells it, unless the kind says otherwise

    def __str__(self) -> str:
        return f"{self.kind.value} {self.name}"


Inputs = Mapping[Input, str]  # each with its value


def digest(data: bytes) -> str:
    return hashlib.sha1(data).hexdigest()[:24]  # as mypy and git do; SHA-256 takes twice as long


def portable(path: str, folder: str) -> str:
    """Spell a path inside the folder relative to it, so that the cache can move with it."""
    inside = folder.rstrip(os.sep) + os.sep
    path = os.path.normpath(path if os.path.isabs(path) else inside + path)
    if path == folder or path.startswith(inside):
        path = path[len(folder) :].lstrip(os.sep) or "."
    return path.replace(os.sep, "/")


# `uv run --with` starts the gate from a new environment each time. So what is stored names its
# prefix, and paths below that are read as lying below today's.
PREFIX = os.path.join(sys.prefix, "").replace(os.sep, "/")


def under_our_prefix(name: str, old_prefix: str) -> str:
    return PREFIX + name[len(old_prefix) :] if name.startswith(old_prefix) else name


def with_our_prefix(inputs: Inputs, old_prefix: str) -> Inputs:
    if old_prefix == PREFIX:
        return inputs
    return {
        Input(kind, under_our_prefix(name, old_prefix)): value
        for (kind, name), value in inputs.items()
    }


def without_prefix(text: str) -> str:
    """Prepare a text with paths for hashing, so that it is the same from any environment."""
    return text.replace(PREFIX, "<prefix>/")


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
