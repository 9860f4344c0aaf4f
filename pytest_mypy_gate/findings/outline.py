"""A source file as symbols and statements, and the fingerprint of any place in it."""

from __future__ import annotations

import bisect
import itertools
from collections import defaultdict
from functools import cached_property, lru_cache
from typing import NamedTuple

from pytest_mypy_gate.findings import lexer, model
from pytest_mypy_gate.findings.expressions import (
    LAYOUT,
    PREFIXES,
    Expression,
    Expressions,
    root_at,
    root_hash,
)
from pytest_mypy_gate.findings.model import MODULE, NO_NEIGHBOUR, Fingerprint, Site
from pytest_mypy_gate.findings.sketch import piece, short_hash, shrunk, sketch

HEADERS = ("def", "class")
WHOLE = -1  # in place of a token: the statement as a whole
_DIGEST_LENGTH, _FULL_SHAPE_LENGTH = 8, 4  # as format 1 had them; format 2 keeps their starts
_LONGEST_QUOTE = 200  # characters of a line that a report shows


@lru_cache(1 << 14)
def _classify(token: str) -> tuple[str, bool]:
    """Return what a token adds to a statement's words, and whether it could be a variable."""
    is_reserved = token in lexer.KEYWORDS or token in lexer.BUILTINS
    return lexer.word(token), lexer.is_name(token) and not is_reserved


def _without_async(tokens: list[str]) -> list[str]:
    return tokens[1:] if tokens[0] == "async" and len(tokens) > 1 else tokens


def _kind(tokens: list[str]) -> str:
    first = _without_async(tokens)[0]
    if first in lexer.KEYWORDS or first == "@":
        return first
    return "=" if _target(tokens) else "call"


def _target(tokens: list[str]) -> list[str]:
    """Return what an assignment assigns to; nothing for a call with keyword arguments."""
    target = tokens[: tokens.index("=")] if "=" in tokens else []
    return target if target.count("(") == target.count(")") else []


class Statement:
    """One statement, reduced to what formatting cannot change."""

    def __init__(self, lexed: lexer.Lexed, position: int, scope: Scope) -> None:
        self.lexed = lexed
        self.position = position  # among the file's statements
        self.scope, self.index = scope, len(scope.statements)
        self.kind = _kind(lexed.tokens)
        kept, shape, words, previous = [], [], [], ""
        for token, following in zip(lexed.tokens, [*lexed.tokens[1:], ""]):
            if token in LAYOUT:
                continue
            word, may_vary = _classify(token)
            is_declared = previous in HEADERS
            is_variable = may_vary and previous != "." and following != "("
            kept.append(token)
            shape.append("_" if is_variable or is_declared else token)
            if word and not is_declared:
                words.append(word)
            previous = token
        self.digest = short_hash(" ".join(kept), _DIGEST_LENGTH)
        self.shape = short_hash(" ".join(shape), _FULL_SHAPE_LENGTH)
        self.tokens, self.words = kept, frozenset(words)

    @property
    def as_neighbour(self) -> str:
        shape = self.shape[: model.SHAPE_LENGTH]
        return (shape + self.digest)[: model.NEIGHBOUR_LENGTH]

    @cached_property
    def assigned(self) -> frozenset[str]:
        """The words in an assignment's target."""
        return frozenset(map(lexer.word, _target(self.lexed.tokens))) & self.words

    @cached_property
    def variables(self) -> frozenset[str]:
        """The hashes of the names that it uses, as an expression's root has them."""
        tokens = self.lexed.tokens
        names = (
            i
            for i, token in enumerate(tokens)
            if lexer.is_name(token) and token not in lexer.BUILTINS
        )
        roots = filter(None, (root_at(tokens, index) for index in names))
        return frozenset(map(root_hash, roots))

    @cached_property
    def expressions(self) -> Expressions:
        return Expressions(self.lexed.tokens)

    @cached_property
    def f_string_tokens(self) -> frozenset[int]:
        return frozenset(itertools.chain.from_iterable(self.lexed.f_strings))

    @cached_property
    def fingerprint(self) -> Fingerprint:
        """That of an error in the statement, less the hashes of an expression."""
        return Fingerprint(
            statement=self.digest[: model.STATEMENT_LENGTH],
            shape=self.shape[: model.SHAPE_LENGTH],
            before=self.scope.neighbour(self.index - 1),
            after=self.scope.neighbour(self.index + 1),
            expression="",
            root="",
            slot="",
            row="",
            words=sketch(self.words, model.WORDS_SIZE),
            outline="",
            vocabulary=shrunk(self.scope.vocabulary, model.SHORT_VOCABULARY_SIZE),
        )

    @cached_property
    def definition_fingerprint(self) -> Fingerprint:
        """That of an error about the whole function or class, whose header this is."""
        scope = self.scope
        return self.fingerprint._replace(
            words="", outline=scope.outline, vocabulary=scope.vocabulary
        )

    def token_at(self, offset: int) -> int:
        return max(bisect.bisect_right(self.lexed.starts, offset) - 1, 0)

    def expression_at(self, token: int) -> Expression | None:
        """Return the expression that starts at a token; none if that is the statement's keyword."""
        if token == WHOLE or self.kind in ("import", "from"):
            return None
        is_variable = self.kind in lexer.SOFT_KEYWORDS and self.tokens[-1] != ":"
        if token == 0 and self.kind in lexer.KEYWORDS - PREFIXES and not is_variable:
            return None
        return self.expressions.at(token)


class Scope:
    """The statements of a module or of one definition, with its header but no nested symbols."""

    def __init__(self, symbol: str) -> None:
        self.symbol = symbol
        self.statements: list[Statement] = []

    @cached_property
    def header(self) -> Statement | None:
        return next((s for s in self.statements if s.kind in HEADERS), None)

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(word for statement in self.statements for word in statement.words)

    @cached_property
    def pieces(self) -> frozenset[str]:
        return frozenset(map(piece, self.words))

    @cached_property
    def variables(self) -> frozenset[str]:
        return frozenset(name for statement in self.statements for name in statement.variables)

    @cached_property
    def outline(self) -> str:
        return sketch((statement.shape for statement in self.statements), model.OUTLINE_SIZE)

    @cached_property
    def vocabulary(self) -> str:
        # Words alone would make `w * h` and `2 * (w + h)` look alike; pairs of tokens do not.
        body = (s.tokens for s in self.statements if s.kind not in HEADERS)
        rows = ([token for token in tokens if token != "."] for tokens in body)
        pairs = {f"{a} {b}" for row in rows for a, b in zip(row, row[1:])}
        return sketch(pairs | self.words, model.VOCABULARY_SIZE)

    def neighbour(self, index: int) -> str:
        is_inside = 0 <= index < len(self.statements)
        return self.statements[index].as_neighbour if is_inside else NO_NEIGHBOUR

    def has_statement(self, statement_hash: str) -> bool:
        return ("itself", statement_hash) in self._by_hash

    def resembling(self, old: Fingerprint, most: int) -> list[Statement]:
        """Return some of the statements that have a fingerprint's tokens or one of its sides."""
        keys = (("itself", old.statement), ("before", old.before), ("after", old.after))
        return [statement for key in keys for statement in self._by_hash.get(key, [])[:most]]

    @cached_property
    def _by_hash(self) -> dict[tuple[str, str], list[Statement]]:
        found = defaultdict(list)
        for statement in self.statements:
            found["itself", statement.fingerprint.statement].append(statement)
            found["before", statement.fingerprint.before].append(statement)
            found["after", statement.fingerprint.after].append(statement)
        return found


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
        token = WHOLE if column < 0 else statement.token_at(start)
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
        digest = short_hash(MODULE, _DIGEST_LENGTH)
        fingerprint = Fingerprint(
            statement=digest[: model.STATEMENT_LENGTH],
            shape=digest[: model.SHAPE_LENGTH],
            before=NO_NEIGHBOUR,
            after=NO_NEIGHBOUR,
            expression="",
            root="",
            slot="",
            row="",
            words="",
            outline=sketch(shapes, model.OUTLINE_SIZE),
            vocabulary=sketch(words, model.VOCABULARY_SIZE),
        )
        return site._replace(
            symbol=MODULE, position=0, kind=MODULE, digest=digest, fingerprint=fingerprint
        )

    def place_of(self, offset: int) -> tuple[int, int]:
        """Return the line and the column of an offset in the text."""
        line = bisect.bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1]

    def discard(self) -> None:
        """Free the memory now: statements and scopes form cycles, and collection is rare."""
        for scope in itertools.chain.from_iterable(self.definitions.values()):
            vars(scope).clear()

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
    keyword, name, *_ = [*_without_async(tokens), ":"]
    return name if keyword in HEADERS and lexer.is_name(name) else ""
