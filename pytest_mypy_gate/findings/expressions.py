"""The expressions within one statement.

mypy's releases and parsers agree far better on where an expression starts than on where it ends.
So an expression is read from its first token alone: one name, literal or display, with the
attributes, calls and subscripts that follow it. In `f(row.size() + 1)`, that is `row.size()`.
"""

from __future__ import annotations

import itertools
from collections import defaultdict
from functools import cached_property, lru_cache
from typing import NamedTuple

from pytest_mypy_gate.findings.lexer import (
    BUILTINS,
    CLOSERS,
    KEYWORDS,
    OPENERS,
    is_name,
    is_string,
    word,
)
from pytest_mypy_gate.findings.model import EXPRESSION_LENGTH, ROOT_LENGTH, SLOT_LENGTH
from pytest_mypy_gate.findings.sketch import short_hash

LAYOUT = frozenset("(),")  # formatters add and remove these
PREFIXES = frozenset(["await", "not", "yield", "lambda", "*", "-", "+", "~", "@"])
_SEPARATORS = frozenset([",", "and", "or", "if", "else"])
_STRUCTURE = OPENERS | CLOSERS | _SEPARATORS | {"=", ":"}
_MOST_TOKENS = 64  # of an expression that count, so that a long one costs no more than this


class Expression(NamedTuple):
    first: int  # token
    last: int
    words: frozenset[str]
    is_item: bool  # an argument, element or subscript of something else
    digest: str
    root: str
    slot: str


class _Bracket:
    """An open bracket, and the slot in it that is being read.

    A first item or clause adds nothing to the slot, so parentheses that only group change none.
    """

    __slots__ = ("_clauses", "_item", "_items", "_path", "opener", "slot")

    def __init__(self, opener: int, path: str) -> None:
        self.opener = opener
        self._path = self._item = self.slot = path
        self._items = self._clauses = 0

    def next_item(self) -> None:
        self._items, self._clauses = self._items + 1, 0
        self.slot = self._item = f"{self._path}{self._items} "

    def label(self, keyword_or_key: str) -> None:
        self.slot = self._item = f"{self._path}{keyword_or_key}: "

    def next_clause(self) -> None:
        """As after the `and` in `a and b`."""
        self._clauses += 1
        self.slot = f"{self._item}/{self._clauses} "


class Expressions:
    def __init__(self, tokens: list[str]) -> None:
        self._tokens = tokens
        self._found: dict[int, Expression] = {}
        self._slots: list[str] = []  # of each token
        self._closers: dict[int, int] = {}  # by opener
        self._read_brackets()

    def at(self, first: int) -> Expression:
        while self._tokens[first] == "(" and first + 1 < len(self._tokens):
            first += 1
        if first not in self._found:
            last = self._last(first)
            counted = self._tokens[first : min(last + 1, first + _MOST_TOKENS)]
            roots = (root_at(self._tokens, index) for index in range(first, first + len(counted)))
            self._found[first] = Expression(
                first,
                last,
                words=frozenset(filter(None, map(word, counted))),
                is_item=not OPENERS.isdisjoint(self._slots[first]),
                digest=short_hash(
                    " ".join(t for t in counted if t not in LAYOUT), EXPRESSION_LENGTH
                ),
                root=root_hash(next(filter(None, roots), "")),
                slot=_slot_hash(self._slots[first]),
            )
        return self._found[first]

    def is_literal(self, first: int) -> bool:
        token = self._tokens[first]
        return self.at(first).last == first and (token in BUILTINS or not is_name(token))

    def words_up_to_comma(self, first: int, stop: int) -> frozenset[str]:
        """Return the words from a token to the next comma, or to `stop` if that comes first."""
        tokens = self._tokens[first : first + _MOST_TOKENS][
            : stop - first if stop > first else None
        ]
        return frozenset(map(word, itertools.takewhile(lambda token: token != ",", tokens)))

    def roots_within(self, first: int, last: int) -> frozenset[str]:
        span = range(first, min(last + 1, first + _MOST_TOKENS))
        return frozenset(root_hash(root_at(self._tokens, index)) for index in span)

    def with_digest(self, digest: str) -> list[Expression]:
        return self._indexes[0].get(digest, [])

    def in_slot(self, slot: str) -> list[Expression]:
        return self._indexes[1].get(slot, [])

    def are_connected(self, first: int, second: int) -> bool:
        """Tell whether two tokens belong to one operation, as `a` and `b` do in `a(1, 2) + b`."""
        index, end = sorted((max(first, 0), max(second, 0)))
        while index < end:
            if self._tokens[index] in _SEPARATORS:
                return False
            closer = self._closers.get(index, end)
            index = closer if closer < end else index + 1
        return True

    @cached_property
    def _indexes(self) -> tuple[dict[str, list[Expression]], dict[str, list[Expression]]]:
        by_digest, by_slot = defaultdict(list), defaultdict(list)
        for expression in map(self.at, filter(self._is_start, range(len(self._tokens)))):
            by_digest[expression.digest].append(expression)
            by_slot[expression.slot].append(expression)
        return by_digest, by_slot

    def _is_start(self, index: int) -> bool:
        token = self._tokens[index]
        if token == "(" or self._token(index - 1) == "." or self._follows_value(index):
            return False
        if self._token(index + 1) == "=":
            return False  # a keyword, or what is assigned to
        return token in PREFIXES or token in OPENERS or _is_atom(token)

    def _last(self, index: int) -> int:
        while self._tokens[index] in PREFIXES and index + 1 < len(self._tokens):
            index += 1
        index = self._closers.get(index, index)
        for _ in range(_MOST_TOKENS):
            following = self._token(index + 1)
            if following in ("(", "["):
                index = self._closers[index + 1]
            elif is_string(following):  # the rest of an f-string
                index += 1
            elif following == "." and self._token(index + 2):
                index += 2
            else:
                break
        return index

    def _read_brackets(self) -> None:
        outermost = bracket = _Bracket(-1, "")
        outer: list[_Bracket] = []
        for index, token in enumerate(self._tokens):
            self._slots.append(bracket.slot)
            if token not in _STRUCTURE:
                continue
            if token in OPENERS:
                only_groups = token == "(" and not self._follows_value(index)
                outer.append(bracket)
                bracket = _Bracket(index, bracket.slot + ("" if only_groups else token))
            elif bracket is not outermost and token in CLOSERS:
                self._closers[bracket.opener], bracket = index, outer.pop()
            elif bracket is not outermost and self._ends_label(index, bracket):
                bracket.label(self._tokens[index - 1])
                self._slots[index - 1] = bracket.slot
            elif token == ",":
                bracket.next_item()
            elif token in _SEPARATORS and index:  # an `if` may open the statement
                bracket.next_clause()
        for unclosed in [*outer, bracket][1:]:
            self._closers[unclosed.opener] = len(self._tokens) - 1

    def _ends_label(self, index: int, bracket: _Bracket) -> bool:
        """Tell whether a token is the `=` after a keyword, or the `:` after a one-token key."""
        ending = ":" if self._tokens[bracket.opener] == "{" else "="
        return self._tokens[index] == ending and self._token(index - 2) in ("(", "{", ",")

    def _follows_value(self, index: int) -> bool:
        previous = self._token(index - 1)
        return previous in CLOSERS or _is_atom(previous)

    def _token(self, index: int) -> str:
        return self._tokens[index] if 0 <= index < len(self._tokens) else ""


def root_at(tokens: list[str], index: int) -> str:
    """Return the variable, literal or `.attribute` of `self` at a token, if it is one."""
    before = tokens[max(index - 2, 0) : index]
    if before[-1:] == ["."]:
        return f".{tokens[index]}" if before[0] in ("self", "cls") else ""
    is_keyword = before[-1:] in (["("], [","]) and tokens[index + 1 : index + 2] == ["="]
    return "" if is_keyword else word(tokens[index])


@lru_cache(1 << 14)
def root_hash(root: str) -> str:
    return short_hash(root, ROOT_LENGTH)


@lru_cache(1 << 10)
def _slot_hash(slot: str) -> str:
    return short_hash(slot, SLOT_LENGTH)


def _is_atom(token: str) -> bool:
    if not token or token in KEYWORDS:
        return False
    return is_name(token) or is_string(token) or token[0].isdigit()
