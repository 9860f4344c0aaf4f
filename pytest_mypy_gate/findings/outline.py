"""A source file as symbols and statements, and the fingerprint of any place in it."""

from __future__ import annotations

import bisect
import itertools
from functools import cached_property, lru_cache

from pytest_mypy_gate.findings import lexer
from pytest_mypy_gate.findings.model import MODULE, Fingerprint, Site
from pytest_mypy_gate.findings.sketch import piece, short_hash, sketch

WORDS_SIZE, OUTLINE_SIZE, VOCABULARY_SIZE = 6, 6, 12
_NO_NEIGHBOUR = "----"
_LONGEST_QUOTE = 200

# Spelled out, because Python's own lists differ between hosts.
KEYWORDS = frozenset(
    """and as assert async await break case class continue def del elif else except finally for
    from global if import in is lambda match nonlocal not or pass raise return try while with
    yield""".split()  # noqa: SIM905
)
BUILTINS = frozenset(
    """Any False None True bool bytes complex dict float frozenset int list object set str tuple
    type""".split()  # noqa: SIM905
)
_LAYOUT = frozenset("(),")  # formatters add and remove these


def _is_name(token: str) -> bool:
    return token[0].isalpha() or token[0] == "_" or token[0] > "\x7f"


@lru_cache(1 << 14)
def _classify(token: str) -> tuple[str, bool]:
    """Return what a token adds to a statement's words, and whether it could be a variable."""
    is_name = _is_name(token) and token not in KEYWORDS
    word = token.lstrip('"') if is_name or token[0] in '"0123456789' else ""
    return "" if word in ("self", "cls") else word, is_name and token not in BUILTINS


class Line:
    """One statement, reduced to what formatting cannot change."""

    __slots__ = (
        "index",
        "kind",
        "offset",
        "position",
        "scope",
        "shape",
        "statement",
        "tokens",
        "words",
    )

    def __init__(self, offset: int, position: int, tokens: list[str], scope: Scope) -> None:
        self.offset, self.position = offset, position  # within the file
        self.scope, self.index = scope, len(scope.lines)
        first = tokens[tokens[0] == "async" and len(tokens) > 1]
        keyword = first in KEYWORDS or first == "@"
        self.kind = first if keyword else "=" if _assigns(tokens) else "call"
        kept, shape, words, previous = [], [], [], ""
        for token, following in zip(tokens, [*tokens[1:], ""]):
            if token in _LAYOUT:
                continue
            word, may_vary = _classify(token)
            is_declared = previous in ("def", "class")
            is_variable = may_vary and previous != "." and following != "("
            kept.append(token)
            shape.append("_" if is_variable or is_declared else token)
            if word and not is_declared:
                words.append(word)
            previous = token
        self.statement = short_hash(" ".join(kept), 8)
        self.shape = short_hash(" ".join(shape), 4)
        self.tokens, self.words = kept, words


def _assigns(tokens: list[str]) -> bool:
    """Tell an assignment from a call with keyword arguments."""
    if "=" not in tokens:
        return False
    target = tokens[: tokens.index("=")]
    return target.count("(") == target.count(")")


class Scope:
    """The statements of a module, class or function, with its header but no nested symbols."""

    def __init__(self, symbol: str) -> None:
        self.symbol = symbol
        self.lines: list[Line] = []
        self._fingerprints: dict[int, Fingerprint] = {}

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(word for line in self.lines for word in line.words)

    @cached_property
    def pieces(self) -> frozenset[str]:
        return frozenset(map(piece, self.words))

    @cached_property
    def _sketches(self) -> tuple[str, str]:
        shapes = (line.shape for line in self.lines)
        # Words alone would make `w * h` and `2 * (w + h)` look alike; pairs of tokens do not.
        body = (line.tokens for line in self.lines if line.kind not in ("def", "class"))
        rows = ([token for token in tokens if token != "."] for tokens in body)
        pairs = {f"{a} {b}" for row in rows for a, b in zip(row, row[1:])}
        return sketch(shapes, OUTLINE_SIZE), sketch(pairs | self.words, VOCABULARY_SIZE)

    def fingerprint(self, index: int) -> Fingerprint:
        if index not in self._fingerprints:
            line = self.lines[index]
            self._fingerprints[index] = Fingerprint(
                line.statement,
                line.shape,
                self._neighbour(index - 1),
                self._neighbour(index + 1),
                sketch(line.words, WORDS_SIZE),
                *self._sketches,
            )
        return self._fingerprints[index]

    def _neighbour(self, index: int) -> str:
        if not 0 <= index < len(self.lines):
            return _NO_NEIGHBOUR
        return self.lines[index].shape[:2] + self.lines[index].statement[:2]


class Outline:
    def __init__(self, text: str) -> None:
        self.scopes = {MODULE: Scope(MODULE)}
        self.lines: list[Line] = []
        self._rows = text.split("\n")
        self._starts = [0, *itertools.accumulate(len(row) + 1 for row in self._rows)]
        blocks: list[tuple[int, str]] = []
        held: list[lexer.Statement] = []  # decorators belong to the symbol that follows them
        for statement in lexer.statements(text):
            if all(token[0] in '"()' for token in statement.tokens):
                continue  # a docstring
            held.append(statement)
            if statement.tokens[0] == "@":
                continue
            while blocks and blocks[-1][0] >= statement.indent:
                blocks.pop()
            head = statement.tokens[statement.tokens[0] == "async" :][:2]
            if len(head) == 2 and head[0] in ("def", "class") and _is_name(head[1]):
                blocks.append(
                    (statement.indent, f"{blocks[-1][1]}.{head[1]}" if blocks else head[1])
                )
            for offset, _, tokens in held:
                self._add(offset, tokens, blocks[-1][1] if blocks else MODULE)
            held = []
        if not self.lines:
            self._add(0, ["pass"], MODULE)
        self._offsets = [line.offset for line in self.lines]

    def _add(self, offset: int, tokens: list[str], symbol: str) -> None:
        if symbol not in self.scopes:
            self.scopes[symbol] = Scope(symbol)
        line = Line(offset, len(self.lines), tokens, self.scopes[symbol])
        line.scope.lines.append(line)
        self.lines.append(line)

    def site(self, line: int, column: int) -> Site:
        """Resolve a place as mypy gives it: the column counts from 0, or is -1."""
        row = min(line, len(self._rows)) - 1
        source = self._rows[row]
        indent = len(source) - len(source.lstrip())
        within = len(source) if column < 0 else min(max(column, indent), len(source))
        position = max(bisect.bisect_right(self._offsets, self._starts[row] + within) - 1, 0)
        found = self.lines[position]
        return Site(
            found.scope.symbol,
            position,
            found.kind == "def",
            found.scope.fingerprint(found.index),
            (indent if column < 0 else column) + 1,
            source.strip()[:_LONGEST_QUOTE],
        )
