"""Noticing that tests wrote Python files while the gate was reading the project."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from typing import Dict, Tuple

Snapshot = Dict[str, Tuple[int, int]]  # path from the root -> the times of its last changes

_NOT_SOURCES = ("__pycache__", "node_modules", "site-packages")  # mypy does not search them


def take(root: Path) -> Snapshot:
    found = {}
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = [n for n in subfolders if not n.startswith(".") and n not in _NOT_SOURCES]
        for name in names:
            if name.endswith((".py", ".pyi")):
                file = Path(folder, name)
                with suppress(OSError):
                    status = file.stat()
                    times = (status.st_mtime_ns, status.st_ctime_ns)
                    found[file.relative_to(root).as_posix()] = times
    return found
