"""The facts about the file system on which a mypy run depended.

An input is named `KIND:PATH` and has a text value. The launcher records inputs as mypy uses
them, and a later run probes them again. Modification times play no part.

    source  the content of a module         stat  whether a path is a file, a folder or absent
    side    the content of any other file   list  the names in a folder that could matter
    glob    the matches of a pattern        root  the project's absolute path
"""

from __future__ import annotations

import glob
import hashlib
import os
import stat
from contextlib import suppress

_MATTERS = (".py", ".pyi", ".pth", "py.typed", ".gitignore", "pyvenv.cfg")


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]


def portable(path: str, root: str) -> str:
    """Spell a path inside the project relative to it, so that the cache can move with it."""
    path = os.path.normpath(os.path.join(root, path))
    if path == root or path.startswith(os.path.join(root, "")):
        path = path[len(root) :].lstrip(os.sep) or "."
    return path.replace(os.sep, "/")


def is_dependency(path: str) -> bool:
    """Tell whether a portable path is someone else's code."""
    return os.path.isabs(path) or "site-packages" in path.split("/")


def matters(name: str) -> bool:
    return name.endswith(_MATTERS)


def probe(name: str, root: str) -> str:
    """Return the present value of an input."""
    kind, _, path = name.partition(":")
    full = os.path.join(root, path)
    with suppress(OSError, ValueError):
        if kind == "root":
            return root
        if kind == "stat":
            return "folder" if stat.S_ISDIR(os.stat(full).st_mode) else "file"
        if kind == "list":
            with os.scandir(full) as entries:
                return "/".join(sorted(entry.name for entry in entries if _is_listed(entry)))
        if kind == "glob":
            matches = glob.glob(os.path.join(glob.escape(root), path), recursive=True)
            return "\n".join(sorted(portable(match, root) for match in matches))
        with open(full, "rb") as file:
            return digest(file.read())
    return "absent"


def _is_listed(entry: os.DirEntry[str]) -> bool:
    hidden = entry.name.startswith(".") or entry.name == "__pycache__"
    return matters(entry.name) or (not hidden and entry.is_dir())
