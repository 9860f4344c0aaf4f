"""Statements, the symbols that they are in, and the hashes of both."""

from __future__ import annotations

import bisect
import sys
from collections import defaultdict
from functools import cached_property, lru_cache

from pytest_mypy_gate.findings import hashes, lexer
from pytest_mypy_gate.findings.expressions import (
    LAYOUT,
    PREFIXES,
    Expression,
    Expressions,
    root_at,
    root_hash,
)
from pytest_mypy_gate.findings.hashes import Fingerprint, piece, short_hash, shrunk, sketch

HEADERS, IMPORTS = ("def", "class"), ("import", "from")
_STATEMENT_KEYWORDS = lexer.KEYWORDS - PREFIXES
_FEW = 5  # statements above its use, in which an extracted variable is looked for
WHOLE = -1  # in place of a token: the statement as a whole
DIGEST_LENGTH, _FULL_SHAPE_LENGTH = 8, 4  # as format 1 had them; format 2 keeps their starts


@lru_cache(1 << 14)
def _classify(token: str) -> tuple[str, bool]:
    """Return what a token adds to a statement's words, and whether it could be a variable."""
    is_reserved = token in lexer.KEYWORDS or token in lexer.BUILTINS
    return lexer.word(token), lexer.is_name(token) and not is_reserved


def without_async(tokens: list[str]) -> list[str]:
    return tokens[1:] if tokens[0] == "async" and len(tokens) > 1 else tokens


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
        self.kind = without_async(lexed.tokens)[0]
        if self.kind not in lexer.KEYWORDS and self.kind != "@":
            self.kind = "=" if _target(lexed.tokens) else "call"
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
        self.digest = short_hash(" ".join(kept), DIGEST_LENGTH)
        self.shape = short_hash(" ".join(shape), _FULL_SHAPE_LENGTH)
        self.tokens, self.words = kept, frozenset(words)
        shape_then_digest = self.shape[: hashes.SHAPE_LENGTH] + self.digest
        self.as_neighbour = shape_then_digest[: hashes.NEIGHBOUR_LENGTH]

    @cached_property
    def assigned(self) -> frozenset[str]:
        """The words in an assignment's target."""
        return frozenset(map(lexer.word, _target(self.lexed.tokens))) & self.words

    @cached_property
    def variables(self) -> frozenset[str]:
        """The hashes of the names that it uses, as an expression's root has them."""
        tokens = self.lexed.tokens
        names = (i for i, t in enumerate(tokens) if lexer.is_name(t) and t not in lexer.BUILTINS)
        roots = filter(None, (root_at(tokens, index) for index in names))
        return frozenset(map(root_hash, roots))

    @cached_property
    def expressions(self) -> Expressions:
        return Expressions(self.lexed.tokens)

    @cached_property
    def f_string_tokens(self) -> frozenset[int]:
        return frozenset(token for tokens in self.lexed.f_strings for token in tokens)

    @cached_property
    def fingerprint(self) -> Fingerprint:
        """The fingerprint of an error in the statement, less the hashes of an expression."""
        return Fingerprint(
            statement=self.digest[: hashes.STATEMENT_LENGTH],
            shape=sys.intern(self.shape[: hashes.SHAPE_LENGTH]),
            before=self.scope.neighbour(self.index - 1),
            after=self.scope.neighbour(self.index + 1),
            words=sketch(self.words, hashes.WORDS_SIZE),
            vocabulary=shrunk(self.scope.vocabulary, hashes.SHORT_VOCABULARY_SIZE),
        )

    @cached_property
    def definition_fingerprint(self) -> Fingerprint:
        """The fingerprint of an error about the whole function or class, whose header this is."""
        outline = sketch((s.shape for s in self.scope.statements), hashes.OUTLINE_SIZE)
        vocabulary = self.scope.vocabulary
        return self.fingerprint._replace(words="", outline=outline, vocabulary=vocabulary)

    def token_at(self, offset: int) -> int:
        return max(bisect.bisect_right(self.lexed.starts, offset) - 1, 0)

    def feeders(self, token: int) -> list[Statement]:
        """Return the statements just above, that assign to a name in the expression at a token."""
        above = self.scope.statements[max(self.index - _FEW, 0) : self.index]
        return [other for other in above if other.assigned & self.expressions.at(token).words]

    def expression_at(self, token: int) -> Expression | None:
        """Return the expression that starts at a token; none if that is the statement's keyword."""
        if token == WHOLE or self.kind in IMPORTS:
            return None
        is_variable = self.kind in lexer.SOFT_KEYWORDS and self.tokens[-1] != ":"
        if token == 0 and self.kind in _STATEMENT_KEYWORDS and not is_variable:
            return None
        return self.expressions.at(token)


class Scope:
    """The statements of a module or of one definition, with its header but no nested symbols."""

    def __init__(self, symbol: str, indent: int) -> None:
        self.symbol, self.indent = symbol, indent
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
    def vocabulary(self) -> str:
        # Words alone would make `w * h` and `2 * (w + h)` look alike; pairs of tokens do not.
        body = (s.tokens for s in self.statements if s.kind not in HEADERS)
        rows = ([token for token in tokens if token != "."] for tokens in body)
        pairs = {f"{a} {b}" for row in rows for a, b in zip(row, row[1:])}
        return sketch(pairs | self.words, hashes.VOCABULARY_SIZE)

    def neighbour(self, index: int) -> str:
        is_inside = 0 <= index < len(self.statements)
        return self.statements[index].as_neighbour if is_inside else hashes.NO_NEIGHBOUR

    def resemblance_to(self, old: Fingerprint) -> float:
        return old.resemblance(self.statements[0].definition_fingerprint) if self.statements else 0

    def with_hash(self, statement_hash: str) -> list[Statement]:
        return self._by_hash.get(("itself", statement_hash), [])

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
