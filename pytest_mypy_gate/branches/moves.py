"""The files and folders that a branch moved, and the names in its settings that moved along."""

from __future__ import annotations

import posixpath
import re
from collections import Counter, defaultdict
from typing import Callable, Iterator, Mapping, NamedTuple, Tuple

from pytest_mypy_gate.settings import DEFAULT_BASELINE
from pytest_mypy_gate.util.paths import with_parents

_NAME = re.compile(r"[\w./*-]+")  # a path, a pattern or a module, as a settings file spells it
_PROJECT_FILES = {"pyproject.toml", DEFAULT_BASELINE}
_PART = re.compile(r"[\w*]+")
_PREFIXES = ("mypy", "MYPY_CONFIG_FILE_DIR")  # as in the section [mypy-app.old]

_Parts = Tuple[str, ...]  # of a name, whether slashes or dots join them


class Moves(NamedTuple):
    old_paths: Mapping[str, str]  # by today's path, for files and for whole folders

    def at_base(self, path: str) -> str:
        """Return where a path was, or would have been if it is new in a folder that moved."""
        for moved in reversed(with_parents(path)):
            if moved in self.old_paths:
                return posixpath.normpath(self.old_paths[moved] + path[len(moved) :])
        return path

    def respelled(self, base_text: str, todays_text: str) -> str:
        """Give a settings file of the base those edits of today's that only follow a move.

        After `git mv app/old.py app/legacy.py`, the name `app.old` becomes `app.legacy`, provided
        that today's file has that in its place.
        """
        before, now = set(_NAME.findall(base_text)), set(_NAME.findall(todays_text))
        new_names = {_parts(name): name for name in sorted(now - before)}
        renames = dict(pair for new, old in self.old_paths.items() for pair in _spellings(old, new))

        def follow(match: re.Match[str]) -> str:
            candidates = () if match[0] in now else _renamed(_parts(match[0]), renames)
            return next((new_names[parts] for parts in candidates if parts in new_names), match[0])

        return _NAME.sub(follow, base_text)


def find(
    renamed: Mapping[str, str], is_gone: Callable[[str], bool], is_new: Callable[[str], bool]
) -> Moves:
    """Infer from renamed files which folders moved: those that are gone, to ones that are new."""
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    projects = {}
    for new, old in renamed.items():
        if {posixpath.basename(new), posixpath.basename(old)} <= _PROJECT_FILES:
            projects[posixpath.dirname(new)] = posixpath.dirname(old) or "."
        while posixpath.basename(new) == posixpath.basename(old):
            new, old = posixpath.dirname(new), posixpath.dirname(old)
            if not (new and old):
                break
            votes[new][old] += 1
    likeliest = {new: olds.most_common(1)[0][0] for new, olds in votes.items()}
    folders = {new: old for new, old in likeliest.items() if is_gone(old)}
    folders.update({new: old for new, old in projects.items() if new})  # whatever they left behind
    return Moves({**renamed, **{new: old for new, old in folders.items() if is_new(new)}})


def _parts(name: str) -> _Parts:
    return tuple(_PART.findall(re.sub(r"\.pyi?$", "", name)))


def _spellings(old: str, new: str) -> Iterator[tuple[_Parts, _Parts]]:
    """Yield two paths, and again without each folder that both start with: `src` is in no name."""
    one, other = _parts(old), _parts(new)
    yield one, other
    while len(one) > 1 and len(other) > 1 and one[0] == other[0]:
        one, other = one[1:], other[1:]
        yield one, other


def _renamed(parts: _Parts, renames: Mapping[_Parts, _Parts]) -> Iterator[_Parts]:
    """Yield what a name becomes if it starts with something that moved."""
    for start in (0, 1) if parts and parts[0] in _PREFIXES else (0,):
        for end in range(len(parts), start, -1):
            if parts[start:end] in renames:
                yield parts[:start] + renames[parts[start:end]] + parts[end:]
