"""Deciding how much of mypy's own cache to trust after some inputs have changed."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any, Iterable, Iterator, Mapping

from pytest_mypy_gate.checking import inputs


def trusted_salts(
    last: Mapping[str, Any], changed: Mapping[str, str], root: Path
) -> dict[str, str] | None:
    """Return the salts of the modules that mypy may take from its cache. None: start cold."""
    edited, came_or_went = set(), set()
    for name, value in changed.items():
        kind, _, path = name.partition(":")
        if kind in ("side", "root") or inputs.is_dependency(path):
            return None
        if kind == "source":
            edited.add(path)
        elif kind == "stat":
            came_or_went.add(path)
        elif kind == "list":
            entries = set(value.split("/")) ^ set(last["inputs"][name].split("/"))
            came_or_went.update(f"{path}/{entry}" for entry in entries)
    # mypy does not always notice that an import now leads elsewhere, or fails in another way.
    stale = edited | set(_mentioning(_module_names(came_or_went), last["salts"], root))
    # mypy misses errors that arrive through an indirect import, such as a grandparent class.
    stale = _with_importers(stale, last["imports"])
    return {path: salt for path, salt in last["salts"].items() if path not in stale}


def _module_names(paths: Iterable[str]) -> set[bytes]:
    names = set()
    for path in map(PurePosixPath, paths):
        name = path.parent.name if path.name.startswith(("__init__.", "py.typed")) else path.name
        names.add(os.fsencode(re.split(r"[.-]", name)[0]))
    return names - {b""}


def _mentioning(names: set[bytes], paths: Iterable[str], root: Path) -> Iterator[str]:
    words = re.compile(rb"[\w\x80-\xff]+")
    for path in paths if names else ():
        with suppress(OSError):
            text = (root / path).read_bytes()
            # A relative import names the packages around the file without spelling them.
            around = os.fsencode(path).split(b"/")[:-1] if re.search(rb"from\s*\.", text) else []
            if not names.isdisjoint([*around, *words.findall(text)]):
                yield path


def _with_importers(paths: set[str], imports: Mapping[str, list[str]]) -> set[str]:
    importers = defaultdict(list)
    for importer, imported in imports.items():
        for path in imported:
            importers[path].append(importer)
    found, waiting = set(paths), list(paths)
    while waiting:
        new = set(importers[waiting.pop()]) - found
        found |= new
        waiting += new
    return found
