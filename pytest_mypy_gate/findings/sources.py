"""The project's code as it is now, for the questions that a baseline cannot answer."""

from __future__ import annotations

import functools
import re
from collections import defaultdict
from typing import Callable, Iterable

from pytest_mypy_gate.findings import Finding, Home, Signature
from pytest_mypy_gate.findings.outline import Outline
from pytest_mypy_gate.findings.statements import Scope, Statement

_DEFINITION = re.compile(
    r"^[ \t]*(?:(?:async[ \t]+)?(?:def|class)[ \t]+(?P<defined>\w+)|(?P<made>\w+) *= *[\w.]*"
    r"(?:TypeVar|NewType|ParamSpec|NamedTuple|namedtuple|TypedDict|Enum)\()",
    re.M,
)
_OUTLINES_KEPT = 64  # matching goes through the files in order, and an outline is large


class Sources:
    """A view of the checked `files`, which asks `read` only for the texts that it needs.

    Matching touches nothing else, so it is a pure function of what `read` returns: a file's
    text, or None if there is none. A dictionary's `get` will do. The gate passes one that
    reads each file once, and so gives the text that was fingerprinted.
    """

    def __init__(self, read: Callable[[str], str | None], files: Iterable[str]) -> None:
        self.read = read
        self.files = frozenset(files)
        self.outline = functools.lru_cache(_OUTLINES_KEPT)(self._outline)
        self.mentions = functools.lru_cache(None)(self._mentions)
        self.symbols = functools.lru_cache(None)(self._symbols)
        self.named = functools.lru_cache(None)(self._named)

    def statement(self, finding: Finding) -> Statement:
        return self.outline(finding.signature.path).statements[finding.site.position]

    def definitions(self, home: Home) -> list[Scope]:
        return self.outline(home.path).definitions[home.symbol] if self.has(home) else []

    def has(self, home: Home) -> bool:
        return home.symbol in self.symbols(home.path)

    def standing(self, entry: Signature) -> list[int]:
        """Return the lines at which an entry's statement stands in its symbol as it was."""
        outline = self.outline(entry.path)
        scopes = outline.definitions.get(entry.symbol, [])
        same = (s for scope in scopes for s in scope.with_hash(entry.fingerprint.statement))
        return [outline.place_of(statement.lexed.starts[0])[0] for statement in same]

    def defining(self, name: str) -> list[str]:
        """Return the files with a function, method, class or other type of this name."""
        return self._defining.get(name, [])

    @functools.cached_property
    def modules(self) -> frozenset[str]:
        """The last part of each module's and package's name."""
        return frozenset(part.partition(".")[0] for path in self.files for part in path.split("/"))

    def _outline(self, path: str) -> Outline:
        return Outline(self.read(path) or "")

    def _symbols(self, path: str) -> frozenset[str]:
        return frozenset(self.outline(path).definitions if path in self.files else ())

    def _named(self, path: str) -> dict[str, list[Home]]:
        """Return a file's symbols by their own names, without those of their classes."""
        found = defaultdict(list)
        for home in sorted(Home(path, symbol) for symbol in self.symbols(path)):
            found[home.name].append(home)
        return dict(found)

    def _mentions(self, path: str, name: str) -> bool:
        """Tell whether a file's code, comments aside, uses or defines a name."""
        outline = self.outline(path)
        if any(name in symbol.split(".") for symbol in outline.definitions):
            return True
        uses = (statement for statement in outline.statements if name in statement.words)
        return not all(_is_alias(statement, name) for statement in uses)

    @functools.cached_property
    def _defining(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in sorted(self.files):
            matches = _DEFINITION.finditer(self.read(path) or "")
            for name in {match["defined"] or match["made"] for match in matches}:
                found[name].append(path)
        return found


def _is_alias(statement: Statement, name: str) -> bool:
    """`Old = New` is what a rename leaves behind for old callers."""
    return statement.assigned == {name} and len(statement.words) == 2
