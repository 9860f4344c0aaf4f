"""Noticing that tests wrote Python files while the gate was reading the project."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from typing import Dict, Tuple

from pytest_mypy_gate.util.paths import source_files

FileTimes = Dict[str, Tuple[int, int]]  # path from the root -> the times of its last changes


def take(root: Path) -> FileTimes:
    found = {}
    for file in source_files(root):
        with suppress(OSError):
            status = file.stat()
            path = in_utf8(file.relative_to(root).as_posix())
            found[path] = (status.st_mtime_ns, status.st_ctime_ns)
    return found


def in_utf8(path: str | Path) -> str:
    """Spell a path as the gate's process does, which reads names as UTF-8 in any locale."""
    return os.fsencode(path).decode("utf-8", "surrogateescape")
