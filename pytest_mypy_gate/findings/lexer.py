"""Splitting Python source into statements and tokens.

The standard library cannot do this job: its trees and f-string tokens differ between Pythons,
and a host cannot parse syntax newer than itself. This lexer accepts any text.

A string becomes `"` and its content, less everything that a formatter may change; adjacent
strings are joined. The expressions in an f-string become ordinary tokens.
"""

from __future__ import annotations

import re
from typing import Iterator, NamedTuple

_LETTER = r"A-Za-z_\x80-\U0010ffff"
_TOKEN = re.compile(
    r"(?:[ \t\f]+|\\\n|\#[^\n]*)*(?:"
    r"""(?P<string>(?P<prefix>[rRbBuUfFtT]{0,2})(?P<quote>'''|\"\"\"|'|"))"""
    rf"|(?P<name>[{_LETTER}][{_LETTER}0-9]*)"
    r"|(?P<number>0[xXoObB][0-9a-fA-F_]+"
    r"|(?:[0-9][0-9_]*\.?[0-9_]*|\.[0-9][0-9_]*)(?:[eE][-+]?[0-9][0-9_]*)?[jJ]?)"
    r"|(?P<other>[=!<>:]=|\.\.\.|.|\n|\Z))"
)
_QUOTES = ("'''", '"""', "'", '"')
_PLAIN_TEXT = {q: re.compile(rf"(?:[^\\{q[0]}]+|\\.|(?!{q}){q[0]})*", re.S) for q in _QUOTES}
_FORMAT_TEXT = {
    q: re.compile(rf"(?:[^\\{{{q[0]}]+|\{{\{{|\\[^{{]?|(?!{q}){q[0]})*", re.S) for q in _QUOTES
}
_LAYOUT = str.maketrans("ABCDEF", "abcdef", " \t\n\f\\'\"{}")  # hex escapes change case
_OPENERS, _CLOSERS = frozenset("([{"), frozenset(")]}")
_COMPOUND = frozenset(
    [
        "if",
        "elif",
        "else",
        "for",
        "while",
        "try",
        "except",
        "finally",
        "with",
        "def",
        "class",
        "async",
    ]
)


class Statement(NamedTuple):
    """A simple statement, a decorator, or the header of a block."""

    offset: int
    indent: int
    tokens: list[str]


def statements(text: str) -> Iterator[Statement]:
    tokens: list[str] = []
    position = offset = indent = depth = lambdas = 0
    line_start: int | None = 0  # None once the logical line has its first token
    while True:
        token, start, position = _next(text, position, tokens)
        if token == "\n" and depth:
            continue
        if not token or (token in ("\n", ";") and not depth):
            if tokens:
                yield Statement(offset, indent, tokens)
            if not token:
                return
            tokens, lambdas, offset = [], 0, -1
            line_start = position if token == "\n" else line_start
            continue
        if line_start is not None:
            indent = len(text[line_start:start].rpartition("\f")[2].expandtabs())
            offset, line_start = start, None
        elif offset < 0:
            offset = start
        if token in _OPENERS:
            depth += 1
        elif token in _CLOSERS:
            depth = max(depth - 1, 0)
        elif token == "lambda" and not depth:
            lambdas += 1
        elif token == ":" and not depth:
            if lambdas:
                lambdas -= 1
            elif _opens_block(tokens):
                yield Statement(offset, indent, tokens)
                tokens, offset, indent = [], -1, indent + 1


def _opens_block(tokens: list[str]) -> bool:
    return tokens[0] in _COMPOUND or (tokens[0] == "case" and tokens[1] not in (":", ".", "="))


def _next(text: str, position: int, tokens: list[str]) -> tuple[str, int, int]:
    """Add the next token to `tokens`. Return it (empty at the end), its start and its end."""
    match = _TOKEN.match(text, position)
    assert match  # the last alternative matches anything
    kind = match.lastgroup or ""
    token, start = match[kind], match.start(kind)
    if kind == "string":
        return token, start, _string(text, match.end(), match["prefix"], match["quote"], tokens)
    if kind == "number":
        token = _number(token)
    if token not in ("", "\n", ";"):
        tokens.append(token)
    return token, start, match.end()


def _number(token: str) -> str:
    token = token.lower().replace("_", "")
    if token.isdigit() or token[:2] in ("0x", "0o", "0b"):
        return token
    return repr(float(token.rstrip("j"))) + "j" * token.endswith("j")


def _string(text: str, position: int, prefix: str, quote: str, tokens: list[str]) -> int:
    pattern = (_FORMAT_TEXT if set(prefix) & set("fFtT") else _PLAIN_TEXT)[quote]
    while True:
        match = pattern.match(text, position)
        assert match  # the pattern matches the empty string
        content = match[0].translate(_LAYOUT)
        if tokens and tokens[-1][0] == '"':
            tokens[-1] += content
        else:
            tokens.append('"' + content)
        position = match.end()
        if not text.startswith("{", position):
            return min(position + len(quote), len(text))
        position = _field(text, position + 1, tokens)


def _field(text: str, position: int, tokens: list[str]) -> int:
    """Lex an f-string's expression. Its format spec is left to be read as literal text."""
    depth = 0
    tokens.append("(")  # keeps a string in the expression from joining the text before it
    while True:
        token, _, position = _next(text, position, tokens)
        if not token:
            return position
        if not depth and token in ("}", ":", ":="):
            tokens[-1] = ")"
            return position
        depth += (token in _OPENERS) - (token in _CLOSERS)
