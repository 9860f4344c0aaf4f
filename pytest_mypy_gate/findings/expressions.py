"""The brackets and the expressions within one statement.

mypy's releases and parsers agree far better on where an expression starts than on where it ends.
So an expression is read from its first token alone: one name, literal or display, with the
attributes, calls and subscripts that follow it. In `f(row.size() + 1)`, that is `row.size()`.
"""

from __future__ import annotations

import bisect
import itertools
from collections import defaultdict
from functools import cached_property, lru_cache
from typing import NamedTuple

from pytest_mypy_gate.findings import hashes, lexer
from pytest_mypy_gate.findings.lexer import CLOSERS, OPENERS

SEPARATORS = frozenset([",", "and", "or", "if", "else"])
_OPERATORS = frozenset([*"+-*/%<>|&", "==", "!=", "<=", ">=", "in", "is"])
_STRUCTURE = OPENERS | CLOSERS | SEPARATORS | _OPERATORS | {"=", ":"}

LAYOUT = frozenset("(),")  # formatters add and remove these
PREFIXES = frozenset(["await", "not", "yield", "lambda", "*", "-", "+", "~", "@"])
_MOST_TOKENS = 64  # of an expression that count, so that a long one costs no more than this
_MOST_LOOK_ALIKES = 50  # that are examined, in a statement that may have thousands


def is_atom(token: str) -> bool:
    """Tell whether a token is a name or a literal."""
    if not token or (token in lexer.KEYWORDS and token not in lexer.SOFT_KEYWORDS):
        return False
    return lexer.is_name(token) or lexer.is_string(token) or token[0].isdigit()


class _Bracket:
    """A bracket, and while it is open, the slot in it that is being read.

    A first item or clause adds nothing to the slot, so parentheses that only group change none.
    """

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


class Expression(NamedTuple):
    first: int  # token
    last: int
    words: frozenset[str]
    is_item: bool  # an argument, element or subscript of something else
    # The hashes, which `Fingerprint` explains.
    digest: str
    root: str
    slot: str
    row: str

    def added_to(self, rest: hashes.Fingerprint) -> hashes.Fingerprint:
        return rest._replace(expression=self.digest, root=self.root, slot=self.slot, row=self.row)


class Expressions:
    def __init__(self, tokens: list[str]) -> None:
        self._tokens = tokens
        self._slots: list[str] = []  # of each token: the path to it, such as `(2 {"key": `
        self._innermost: list[_Bracket] = []  # of each token
        self._closers: dict[int, int] = {}  # by opener
        self._found: dict[int, Expression] = {}
        bracket = _Bracket(-1, None, "", is_call=False)
        for index, token in enumerate(tokens):
            self._slots.append(bracket.slot)
            self._innermost.append(bracket)
            if token in _STRUCTURE:
                bracket = self._step(index, bracket)
        while bracket.outer:  # never closed
            self._closers[bracket.opener], bracket = len(tokens) - 1, bracket.outer

    def _step(self, index: int, bracket: _Bracket) -> _Bracket:
        """Read a token that gives structure, and return the bracket that is open after it."""
        token = self._tokens[index]
        if token in OPENERS:
            is_call = self._follows_value(index)
            path = bracket.slot + ("" if token == "(" and not is_call else token)
            return _Bracket(index, bracket, path, is_call)
        if bracket.outer and token in CLOSERS:
            self._closers[bracket.opener] = index
            return bracket.outer
        # A label is a keyword before `=`, or a one-token key before `:`.
        ends_label = token == (":" if self._tokens[bracket.opener] == "{" else "=")
        if bracket.outer and ends_label and self._token(index - 2) in ("(", "{", ","):
            bracket.label(self._tokens[index - 1])
            self._slots[index - 1] = bracket.slot
        elif token == ",":
            bracket.next_item(index)
        elif token not in ("=", ":") and self._follows_value(index):
            bracket.next_clause()
        return bracket

    def _token(self, index: int) -> str:
        return self._tokens[index] if 0 <= index < len(self._tokens) else ""

    def _follows_value(self, index: int) -> bool:
        previous = self._token(index - 1)
        return previous in CLOSERS or is_atom(previous)

    def at(self, first: int) -> Expression:
        while self._tokens[first] == "(" and first + 1 < len(self._tokens):
            first += 1
        if first not in self._found:
            self._found[first] = self._read(first)
        return self._found[first]

    def having(self, part: str, value: str) -> list[Expression]:
        """Return the expressions whose "digest", "slot" or "row" is a given hash."""
        return self._index.get((part, value), [])[:_MOST_LOOK_ALIKES]

    def is_literal(self, first: int) -> bool:
        token, is_alone = self._tokens[first], self.at(first).last == first
        return is_alone and (token in lexer.BUILTINS or not lexer.is_name(token))

    def words_up_to_comma(self, first: int, stop: int) -> frozenset[str]:
        """Return the words from a token to the next comma, or to `stop` if that comes first."""
        end = min(first + _MOST_TOKENS, stop) if stop > first else first + _MOST_TOKENS
        tokens = itertools.takewhile(lambda token: token != ",", self._tokens[first:end])
        return frozenset(map(lexer.word, tokens))

    def roots_within(self, first: int, last: int) -> frozenset[str]:
        span = range(first, min(last + 1, first + _MOST_TOKENS))
        return frozenset(root_hash(root_at(self._tokens, index)) for index in span)

    def are_connected(self, first: int, second: int) -> bool:
        """Tell whether two tokens belong to one operation, as `a` and `b` do in `a(1, 2) + b`."""
        index, end = sorted((max(first, 0), max(second, 0)))
        while index < end:
            if self._tokens[index] in SEPARATORS:
                return False
            closer = self._closers.get(index, end)
            index = closer if closer < end else index + 1
        return True

    def are_siblings(self, first: int, second: int) -> bool:
        """Tell whether two tokens are directly within one pair of brackets."""
        return self._innermost[first] is self._innermost[second]

    def right_operand(self, first: int, operator: str) -> Expression | None:
        """Return the `b` of `a + b`, given the `a`. A longer chain has no single one."""
        token, after = self._token, self.at(first).last + 1
        if token(after) != operator or token(first - 1) == operator or not token(after + 1):
            return None
        operand = self.at(after + 1)
        return None if token(operand.last + 1) == operator else operand

    @cached_property
    def _index(self) -> dict[tuple[str, str], list[Expression]]:
        found = defaultdict(list)
        for expression in map(self.at, filter(self._is_start, range(len(self._tokens)))):
            found["digest", expression.digest].append(expression)
            found["slot", expression.slot].append(expression)
            found["row", expression.row].append(expression)
        return found

    def _read(self, first: int) -> Expression:
        last, slot = self._last(first), self._slots[first]
        counted = self._tokens[first : min(last + 1, first + _MOST_TOKENS)]
        roots = (root_at(self._tokens, first + step) for step in range(len(counted)))
        return Expression(
            first,
            last,
            words=frozenset(filter(None, map(lexer.word, counted))),
            is_item=not OPENERS.isdisjoint(slot),
            digest=tokens_hash(counted, hashes.EXPRESSION_LENGTH),
            root=root_hash(next(filter(None, roots), "")),
            slot=hashes.short_hash(slot, hashes.SLOT_LENGTH),
            row=self._row(first, last),
        )

    def _row(self, first: int, last: int) -> str:
        """Hash the rest of the innermost display item, or parameter, that has any."""
        bracket = self._innermost[first]
        while bracket.outer:
            commas = bracket.commas
            is_display = not bracket.is_call and (commas or self._tokens[bracket.opener] != "(")
            if is_display or self._token(bracket.opener - 2) == "def":
                number = bisect.bisect_left(commas, first)
                start = commas[number - 1] if number else bracket.opener
                stop = commas[number] if number < len(commas) else self._closers[bracket.opener]
                before = self._tokens[max(start + 1, first - _MOST_TOKENS) : first]
                after = self._tokens[last + 1 : min(stop, last + _MOST_TOKENS)]
                if not LAYOUT.issuperset(before + after):
                    return tokens_hash([*before, "_", *after], hashes.ROW_LENGTH)
            bracket = bracket.outer
        return ""

    def _is_start(self, index: int) -> bool:
        token = self._tokens[index]
        if token == "(" or self._token(index - 1) == "." or self._follows_value(index):
            return False
        if self._token(index + 1) == "=":
            return False  # a keyword, or what is assigned to
        return token in PREFIXES or token in OPENERS or is_atom(token)

    def _last(self, index: int) -> int:
        while self._tokens[index] in PREFIXES and index + 1 < len(self._tokens):
            index += 1
        index = self._closers.get(index, index)
        for _ in range(_MOST_TOKENS):
            following = self._token(index + 1)
            if following in ("(", "["):
                index = self._closers[index + 1]
            elif lexer.is_string(following):  # the rest of an f-string
                index += 1
            elif following == "." and self._token(index + 2):
                index += 2
            else:
                break
        return index


def root_at(tokens: list[str], index: int) -> str:
    """Return the variable, literal or `.attribute` of `self` at a token, if it is one."""
    token, before = tokens[index], tokens[max(index - 2, 0) : index]
    if before[-1:] == ["."]:
        return f".{token}" if before[0] in ("self", "cls") else ""
    if before[-1:] in (["("], [","]) and tokens[index + 1 : index + 2] == ["="]:
        return ""  # a keyword
    return token if token in lexer.SOFT_KEYWORDS else lexer.word(token)


@lru_cache(1 << 14)
def root_hash(root: str) -> str:
    return hashes.short_hash(root, hashes.ROOT_LENGTH)


def tokens_hash(tokens: list[str], length: int) -> str:
    return hashes.short_hash(" ".join([token for token in tokens if token not in LAYOUT]), length)
