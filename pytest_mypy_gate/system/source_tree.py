"""Walking the folders in which mypy would look for a project's modules."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Callable, Iterator

MODULE_SUFFIXES = (".py", ".pyi")

_NEVER_SEARCHED = ("__pycache__", "node_modules", "site-packages")
SIGNS_OF_AN_ENVIRONMENT = ("pyvenv.cfg", "conda-meta")


def is_searched(name: str) -> bool:
    return not name.startswith(".") and name not in _NEVER_SEARCHED


def is_environment(folder: Path) -> bool:
    return any(os.path.exists(folder / name) for name in SIGNS_OF_AN_ENVIRONMENT)


def files(
    top: Path,
    endings: tuple[str, ...] = MODULE_SUFFIXES,
    skips: Callable[[Path], bool] = is_environment,
) -> Iterator[Path]:
    """Yield the files below a folder. `skips` tells which folders not to enter."""
    for folder, inner, names in os.walk(top):
        inner[:] = [name for name in inner if is_searched(name) and not skips(Path(folder, name))]
        yield from (Path(folder, name) for name in names if name.endswith(endings))
