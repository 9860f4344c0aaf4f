"""The project's files as symbols and statements, and the fingerprint of any place in them."""

from __future__ import annotations

import bisect
import functools
import itertools
import re
from collections import defaultdict
from typing import Callable, Iterable, NamedTuple

from pytest_mypy_gate.findings import MODULE, Home, Signature, Site, hashes, lexer
from pytest_mypy_gate.findings.hashes import Fingerprint
from pytest_mypy_gate.findings.statements import (
    DIGEST_LENGTH,
    HEADERS,
    WHOLE,
    Scope,
    Statement,
    without_async,
)

_TYPE_COMMENT = re.compile(r"#\s*type:(?!\s*ignore)")
_LONGEST_QUOTE = 200  # characters of a line that a report shows

_DEFINITION = re.compile(
    r"^[ \t]*(?:(?:async[ \t]+)?(?:def|class)[ \t]+(?P<defined>\w+)|(?P<made>\w+) *= *[\w.]*"
    r"(?:TypeVar|NewType|ParamSpec|NamedTuple|namedtuple|TypedDict|Enum)\()",
    re.M,
)
_OUTLINES_KEPT = 64  # matching goes through the files in order, and an outline is large


class _Row(NamedTuple):
    start: int
    length: int
    indent: int
    quote: str


class Outline:
    def __init__(self, text: str) -> None:
        self._text, self._lines = text, text.split("\n")
        self._line_starts = [0, *itertools.accumulate(len(line) + 1 for line in self._lines)]
        self._rows: dict[int, _Row] = {}
        # A name has several definitions as a getter and a setter, overloads, or in two branches.
        self.definitions = {MODULE: [Scope(MODULE, indent=-1)]}
        self.statements: list[Statement] = []
        self._read(lexer.statements(text))
        if not self.statements:
            self._read([lexer.Lexed(0, ["pass"], [0], [])])
        self._starts = [statement.lexed.starts[0] for statement in self.statements]

    def _read(self, statements: Iterable[lexer.Lexed]) -> None:
        scopes = [self.definitions[MODULE][0]]  # those that are open, the innermost last
        held: list[lexer.Lexed] = []  # decorators belong to the symbol that follows them
        for lexed in statements:
            if all(token[0] in '"()' for token in lexed.tokens):
                continue  # a docstring
            held.append(lexed)
            if lexed.tokens[0] == "@":
                continue
            while scopes[-1].indent >= lexed.indent:
                scopes.pop()
            keyword, name, *_ = [*without_async(lexed.tokens), ":"]
            if keyword in HEADERS and lexer.is_name(name):
                symbol = name if len(scopes) == 1 else f"{scopes[-1].symbol}.{name}"
                scopes.append(Scope(symbol, lexed.indent))
                self.definitions.setdefault(symbol, []).append(scopes[-1])
            for part in held:
                self.statements.append(Statement(part, len(self.statements), scopes[-1]))
                scopes[-1].statements.append(self.statements[-1])
            held = []

    def site(self, line: int, column: int, end_line: int = -1, end_column: int = -1) -> Site:
        """Resolve a place as mypy gives it: columns count from 0, or are -1."""
        row = self._row(line)
        within = row.length if column < 0 else min(max(column, row.indent), row.length)
        start = row.start + within
        statement = self.statements[max(bisect.bisect_right(self._starts, start) - 1, 0)]
        has_column = column >= 0 and not self._has_type_comment(statement)
        token = statement.token_at(start) if has_column else WHOLE
        first = last = WHOLE
        fingerprint = statement.fingerprint
        if expression := statement.expression_at(token):
            first, last = expression.first, expression.last
            if end_line >= line:
                last = max(last, statement.token_at(self._row(end_line).start + end_column - 1))
            fingerprint = expression.added_to(fingerprint)
        elif statement.kind in HEADERS:
            fingerprint = statement.definition_fingerprint
        return Site(
            symbol=statement.scope.symbol,
            position=statement.position,
            kind=statement.kind,
            digest=statement.digest,
            first_token=first,
            last_token=last,
            in_f_string=bool(statement.lexed.f_strings) and token in statement.f_string_tokens,
            column=(row.indent if column < 0 else column) + 1,
            source=row.quote,
            fingerprint=fingerprint,
        )

    def file_site(self, line: int) -> Site:
        """Resolve a comment that is about the whole file, as if it were the module's header."""
        digest = hashes.short_hash(MODULE, DIGEST_LENGTH)
        words = (word for statement in self.statements for word in statement.words)
        fingerprint = Fingerprint(
            statement=digest[: hashes.STATEMENT_LENGTH],
            shape=digest[: hashes.SHAPE_LENGTH],
            outline=hashes.sketch((s.shape for s in self.statements), hashes.OUTLINE_SIZE),
            vocabulary=hashes.sketch(words, hashes.VOCABULARY_SIZE),
        )
        site = self.site(line, -1)._replace(symbol=MODULE, position=0, kind=MODULE)
        return site._replace(digest=digest, fingerprint=fingerprint)

    def place_of(self, offset: int) -> tuple[int, int]:
        """Return the line and the column of an offset in the text."""
        line = bisect.bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1]

    def last_line_of_statement(self, line: int) -> int:
        """Return where the statement on a line ends. That of a definition is its header."""
        statement = self.statements[self.site(line, -1).position]
        return self.place_of(statement.lexed.starts[-1])[0]

    def discard(self) -> None:
        """Free the memory now: statements and scopes form cycles, and collection is rare."""
        for scope in itertools.chain.from_iterable(self.definitions.values()):
            vars(scope).clear()

    def _has_type_comment(self, statement: Statement) -> bool:
        """For a signature in a comment, mypy gives the `def` line and a column of the comment."""
        if statement.kind != "def":
            return False
        following = self._starts[statement.position + 1 : statement.position + 2]
        end = following[0] if following else len(self._text)
        return bool(_TYPE_COMMENT.search(self._text, self._starts[statement.position], end))

    def _row(self, line: int) -> _Row:
        """Measure a line once, since it may be a megabyte long and have thousands of errors."""
        index = min(line, len(self._lines)) - 1
        if index not in self._rows:
            text = self._lines[index]
            indent = len(text) - len(text.lstrip())
            quote = text.strip()[:_LONGEST_QUOTE]
            self._rows[index] = _Row(self._line_starts[index], len(text), indent, quote)
        return self._rows[index]


class Sources:
    """A view of the checked `files`, which asks `read` only for the texts that it needs.

    Matching touches nothing else, so it is a pure function of what `read` returns: a file's
    text, or None if there is none. A dictionary's `get` will do. The gate passes one that
    reads each file once, and so gives the text that was fingerprinted.
    """

    def __init__(self, read: Callable[[str], str | None], files: Iterable[str]) -> None:
        self.read = read
        self.files = frozenset(files)
        self.outline = functools.lru_cache(_OUTLINES_KEPT)(lambda path: Outline(read(path) or ""))
        self.mentions = functools.lru_cache(None)(self._mentions)
        self.symbols = functools.lru_cache(None)(self._symbols)
        self.named = functools.lru_cache(None)(self._named)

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

    @functools.cached_property
    def modules(self) -> frozenset[str]:
        """The last part of each module's and package's name."""
        return frozenset(part.partition(".")[0] for path in self.files for part in path.split("/"))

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
        # `Old = New` is what a rename leaves behind for old callers.
        return not all(use.assigned == {name} and len(use.words) == 2 for use in uses)

    @functools.cached_property
    def defining(self) -> dict[str, list[str]]:
        """The files with a function, method, class or other type of each name."""
        found = defaultdict(list)
        for path in sorted(self.files):
            matches = _DEFINITION.finditer(self.read(path) or "")
            for name in {match["defined"] or match["made"] for match in matches}:
                found[name].append(path)
        return found
