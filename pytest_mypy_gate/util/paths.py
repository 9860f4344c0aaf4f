"""Paths as the gate spells them, from the project and with forward slashes, and its sources."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Collection, Iterable, Iterator

MODULE_SUFFIXES = (".py", ".pyi")
METADATA_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
SIGNS_OF_AN_ENVIRONMENT = ("pyvenv.cfg", "conda-meta")
_NEVER_SEARCHED = ("__pycache__", "node_modules", "site-packages")


def relative(path: str | os.PathLike[str], folder: str | os.PathLike[str]) -> str:
    """Spell a path from a folder. One on another Windows drive has to stay absolute."""
    try:
        spelled = os.path.relpath(path, folder)  # noqa: TID251
    except ValueError:
        spelled = os.fspath(path)
    return spelled.replace(os.path.sep, "/")


def absolute(folder: Path | str, path: Path | str) -> Path:
    return Path(os.path.normpath(Path(folder, path)))


def rebased(path: Path, old: Path | str, new: Path | str) -> Path:
    """Return the place that lies from the folder `new` as a path lies from `old`."""
    return absolute(new, relative(path, old))


def with_parents(path: str) -> list[str]:
    """Return a project-relative path and the folders that it lies in, up to `.`."""
    names = path.split("/")
    return [".", *("/".join(names[:depth]) for depth in range(1, len(names) + 1))]


class Places:
    """A set of files and folders, by their paths from the root."""

    def __init__(self, paths: Collection[str]) -> None:
        self._paths = frozenset(paths)
        self._above = {parent for path in paths for parent in with_parents(path)}

    def __bool__(self) -> bool:
        return bool(self._paths)

    def holds(self, path: str) -> bool:
        """Tell whether a path is one of these, or lies in one."""
        return not self._paths.isdisjoint(with_parents(path))

    def reaches_into(self, path: str) -> bool:
        """Tell whether one of these is a path, or lies in it."""
        return path in self._above

    def overlaps(self, paths: Iterable[str]) -> bool:
        return any(self.holds(path) or self.reaches_into(path) for path in paths)


def is_searched(name: str) -> bool:
    return not name.startswith(".") and name not in _NEVER_SEARCHED


def is_environment(folder: Path) -> bool:
    return any(os.path.exists(folder / name) for name in SIGNS_OF_AN_ENVIRONMENT)


def source_files(top: Path, endings: tuple[str, ...] = MODULE_SUFFIXES) -> Iterator[Path]:
    for folder, inner, names in os.walk(top):
        inner[:] = [n for n in inner if is_searched(n) and not is_environment(Path(folder, n))]
        yield from (Path(folder, name) for name in names if name.endswith(endings))


def has_code(path: Path) -> bool:
    if path.is_dir():
        return any(source_files(path))
    return path.suffix in MODULE_SUFFIXES and path.exists()
