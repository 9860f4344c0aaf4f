"""Noticing that tests wrote Python files while the gate was reading the project."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Dict, Tuple

from pytest_mypy_gate import source_tree

Snapshot = Dict[str, Tuple[int, int]]  # path from the root -> the times of its last changes


def take(root: Path) -> Snapshot:
    found = {}
    for file in source_tree.files(root):
        with suppress(OSError):
            status = file.stat()
            found[file.relative_to(root).as_posix()] = (status.st_mtime_ns, status.st_ctime_ns)
    return found
