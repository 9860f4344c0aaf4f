"""A source file as symbols and statements, and the fingerprint of any place in it."""

from __future__ import annotations

import bisect
import itertools
import re
from typing import NamedTuple

from pytest_mypy_gate.findings import (
    MODULE,
    NO_NEIGHBOUR,
    OUTLINE_SIZE,
    SHAPE_LENGTH,
    STATEMENT_LENGTH,
    VOCABULARY_SIZE,
    Fingerprint,
    Site,
    lexer,
)
from pytest_mypy_gate.findings.sketch import short_hash, sketch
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


class _Block(NamedTuple):
    indent: int
    scope: Scope


class _Row(NamedTuple):
    start: int
    length: int
    indent: int
    quote: str


class Outline:
    def __init__(self, text: str) -> None:
        module = Scope(MODULE)
        # A name has several definitions as a getter and a setter, overloads, or in two branches.
        self.definitions = {MODULE: [module]}
        self.statements: list[Statement] = []
        self._text = text
        self._lines = text.split("\n")
        self._line_starts = [0, *itertools.accumulate(len(line) + 1 for line in self._lines)]
        self._rows: dict[int, _Row] = {}
        blocks = [_Block(-1, module)]
        held: list[lexer.Lexed] = []  # decorators belong to the symbol that follows them
        for lexed in lexer.statements(text):
            if all(token[0] in '"()' for token in lexed.tokens):
                continue  # a docstring
            held.append(lexed)
            if lexed.tokens[0] == "@":
                continue
            while blocks[-1].indent >= lexed.indent:
                blocks.pop()
            if name := _defined_name(lexed.tokens):
                blocks.append(_Block(lexed.indent, self._define(name, blocks[-1].scope)))
            for part in held:
                self._add(part, blocks[-1].scope)
            held = []
        if not self.statements:
            self._add(lexer.Lexed(0, ["pass"], [0], []), module)
        self._starts = [statement.lexed.starts[0] for statement in self.statements]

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
            fingerprint = fingerprint._replace(
                expression=expression.digest,
                root=expression.root,
                slot=expression.slot,
                row=expression.row,
            )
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
        site = self.site(line, -1)
        shapes = (statement.shape for statement in self.statements)
        words = (word for statement in self.statements for word in statement.words)
        digest = short_hash(MODULE, DIGEST_LENGTH)
        fingerprint = Fingerprint(
            statement=digest[:STATEMENT_LENGTH],
            shape=digest[:SHAPE_LENGTH],
            before=NO_NEIGHBOUR,
            after=NO_NEIGHBOUR,
            expression="",
            root="",
            slot="",
            row="",
            words="",
            outline=sketch(shapes, OUTLINE_SIZE),
            vocabulary=sketch(words, VOCABULARY_SIZE),
        )
        return site._replace(
            symbol=MODULE, position=0, kind=MODULE, digest=digest, fingerprint=fingerprint
        )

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

    def _define(self, name: str, outer: Scope) -> Scope:
        scope = Scope(name if outer.symbol == MODULE else f"{outer.symbol}.{name}")
        self.definitions.setdefault(scope.symbol, []).append(scope)
        return scope

    def _add(self, lexed: lexer.Lexed, scope: Scope) -> None:
        statement = Statement(lexed, len(self.statements), scope)
        scope.statements.append(statement)
        self.statements.append(statement)


def _defined_name(tokens: list[str]) -> str:
    keyword, name, *_ = [*without_async(tokens), ":"]
    return name if keyword in HEADERS and lexer.is_name(name) else ""
