"""Paths as the gate spells them: relative to the project, with forward slashes."""

from __future__ import annotations

import os
from typing import Collection, Iterable


def relative(path: str | os.PathLike[str], folder: str | os.PathLike[str]) -> str:
    """Spell a path from a folder. One on another Windows drive has to stay absolute."""
    try:
        spelled = os.path.relpath(path, folder)  # noqa: TID251
    except ValueError:
        spelled = os.fspath(path)
    return spelled.replace(os.path.sep, "/")


def is_under(path: str, folder: str) -> bool:
    """Tell whether one project-relative path is another, or lies inside it."""
    return folder in (".", path) or path.startswith(folder + "/")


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
