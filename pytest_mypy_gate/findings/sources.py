"""The project's code as it is now, read only where a question needs it."""

from __future__ import annotations

import functools
import re
from collections import defaultdict
from typing import Callable, Iterable

from pytest_mypy_gate.findings.outline import Outline

_DEFINITION = re.compile(
    r"^[ \t]*(?:(?:async[ \t]+)?(def|class)[ \t]+(\w+)"
    r"|(\w+) *= *[\w.]*(?:TypeVar|NewType|ParamSpec|NamedTuple|namedtuple|TypedDict|Enum)\()",
    re.M,
)


class Sources:
    """`read` returns a file's text, or None if it does not exist; `files` are those checked."""

    def __init__(self, read: Callable[[str], str | None], files: Iterable[str]) -> None:
        self._read = read
        self.files = frozenset(files)
        self.outline = functools.lru_cache(64)(self._outline)
        self.mentions = functools.lru_cache(None)(self._mentions)
        self.symbols = functools.lru_cache(None)(self._symbols)

    def _outline(self, path: str) -> Outline:
        return Outline(self._read(path) or "")

    def _symbols(self, path: str) -> frozenset[str]:
        return frozenset(self.outline(path).scopes if path in self.files else ())

    def _mentions(self, path: str, name: str) -> bool:
        """Tell whether a file's code, comments aside, uses or defines a name.

        `Old = New` does not count: it is what a rename leaves behind for old callers.
        """
        outline = self.outline(path)
        uses = (line for line in outline.lines if name in line.words)
        return any(name in symbol.split(".") for symbol in outline.scopes) or any(
            (line.kind, len(line.words), line.words[0]) != ("=", 2, name) for line in uses
        )

    def defining(self, kind: str, name: str) -> list[str]:
        """Return the files with a `class`, `def` or `module` of this name."""
        return self._definitions.get((kind, name), [])

    @functools.cached_property
    def _definitions(self) -> dict[tuple[str, str], list[str]]:
        found = defaultdict(list)
        for path in sorted(self.files):
            for part in path.split("/"):
                found["module", part.partition(".")[0]].append(path)
            for kind, name, made in set(_DEFINITION.findall(self._read(path) or "")):
                found[kind or "class", name or made].append(path)
        return found
