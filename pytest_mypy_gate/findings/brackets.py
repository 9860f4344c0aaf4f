"""How a statement's brackets nest, and which argument, item or key each token is in."""

from __future__ import annotations

import bisect
from typing import Iterator

from pytest_mypy_gate.findings.lexer import (
    CLOSERS,
    KEYWORDS,
    OPENERS,
    SOFT_KEYWORDS,
    is_name,
    is_string,
)

SEPARATORS = frozenset([",", "and", "or", "if", "else"])
_OPERATORS = frozenset([*"+-*/%<>|&", "==", "!=", "<=", ">=", "in", "is"])
_STRUCTURE = OPENERS | CLOSERS | SEPARATORS | _OPERATORS | {"=", ":"}


def is_atom(token: str) -> bool:
    """Tell whether a token is a name or a literal."""
    if not token or (token in KEYWORDS and token not in SOFT_KEYWORDS):
        return False
    return is_name(token) or is_string(token) or token[0].isdigit()


class _Bracket:
    """A bracket, and while it is open, the slot in it that is being read.

    A first item or clause adds nothing to the slot, so parentheses that only group change none.
    """

    __slots__ = ("_clauses", "_item", "_path", "commas", "is_call", "opener", "outer", "slot")

    def __init__(self, opener: int, outer: _Bracket | None, path: str, is_call: bool) -> None:
        self.opener, self.outer = opener, outer
        self.is_call = is_call  # or a subscript
        self.commas: list[int] = []
        self._path = self._item = self.slot = path
        self._clauses = 0

    def next_item(self, comma: int) -> None:
        self.commas.append(comma)
        self.slot = self._item = f"{self._path}{len(self.commas)} "
        self._clauses = 0

    def label(self, keyword_or_key: str) -> None:
        self.slot = self._item = f"{self._path}{keyword_or_key}: "

    def next_clause(self) -> None:
        """As after the `and` in `a and b`, or the `+` in `a + b`."""
        self._clauses += 1
        self.slot = f"{self._item}/{self._clauses} "


class Brackets:
    def __init__(self, tokens: list[str]) -> None:
        self._tokens = tokens
        self.slots: list[str] = []  # of each token: the path to it, such as `(2 {"key": `
        self.closers: dict[int, int] = {}  # by opener
        self._innermost: list[_Bracket] = []  # of each token
        bracket = _Bracket(-1, None, "", is_call=False)
        for index, token in enumerate(tokens):
            self.slots.append(bracket.slot)
            self._innermost.append(bracket)
            if token in _STRUCTURE:
                bracket = self._step(index, bracket)
        while bracket.outer:  # never closed
            self.closers[bracket.opener], bracket = len(tokens) - 1, bracket.outer

    def token(self, index: int) -> str:
        return self._tokens[index] if 0 <= index < len(self._tokens) else ""

    def follows_value(self, index: int) -> bool:
        previous = self.token(index - 1)
        return previous in CLOSERS or is_atom(previous)

    def are_siblings(self, first: int, second: int) -> bool:
        """Tell whether two tokens are directly within one pair of brackets."""
        return self._innermost[first] is self._innermost[second]

    def rows_around(self, index: int) -> Iterator[range]:
        """Yield the items of displays, or the parameter, that a token is in, from the inside."""
        bracket = self._innermost[index]
        while bracket.outer:
            commas = bracket.commas
            is_display = not bracket.is_call and (commas or self._tokens[bracket.opener] != "(")
            if is_display or self.token(bracket.opener - 2) == "def":
                number = bisect.bisect_left(commas, index)
                start = commas[number - 1] if number else bracket.opener
                stop = commas[number] if number < len(commas) else self.closers[bracket.opener]
                yield range(start + 1, stop)
            bracket = bracket.outer

    def _step(self, index: int, bracket: _Bracket) -> _Bracket:
        """Read a token that gives structure, and return the bracket that is open after it."""
        token = self._tokens[index]
        if token in OPENERS:
            is_call = self.follows_value(index)
            path = bracket.slot + ("" if token == "(" and not is_call else token)
            return _Bracket(index, bracket, path, is_call)
        if bracket.outer and token in CLOSERS:
            self.closers[bracket.opener] = index
            return bracket.outer
        if bracket.outer and self._ends_label(index, bracket):
            bracket.label(self._tokens[index - 1])
            self.slots[index - 1] = bracket.slot
        elif token == ",":
            bracket.next_item(index)
        elif token not in ("=", ":") and self.follows_value(index):
            bracket.next_clause()
        return bracket

    def _ends_label(self, index: int, bracket: _Bracket) -> bool:
        """Tell whether a token is the `=` after a keyword, or the `:` after a one-token key."""
        ending = ":" if self._tokens[bracket.opener] == "{" else "="
        return self._tokens[index] == ending and self.token(index - 2) in ("(", "{", ",")
