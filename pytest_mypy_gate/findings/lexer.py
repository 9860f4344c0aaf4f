"""Splitting Python source into statements and tokens.

The standard library cannot do this job: its trees and f-string tokens differ between Pythons,
and a host cannot parse syntax newer than itself. This lexer accepts any text.

A string becomes `"` and its content, less everything that a formatter may change; adjacent
strings are joined. The expressions in an f-string become ordinary tokens, in parentheses.
"""

from __future__ import annotations

import re
from typing import Iterator, NamedTuple

OPENERS, CLOSERS = frozenset("([{"), frozenset(")]}")
# Spelled out, because Python's own lists differ between hosts.
KEYWORDS = frozenset(
    """and as assert async await break case class continue def del elif else except finally for
    from global if import in is lambda match nonlocal not or pass raise return try while with
    yield""".split()  # noqa: SIM905
)
SOFT_KEYWORDS = frozenset(["case", "match"])  # among those; far more often they are variables
BUILTINS = frozenset(
    """Any False None True bool bytes complex dict float frozenset int list object set str tuple
    type""".split()  # noqa: SIM905
)
_COMPOUND = frozenset(
    "if elif else for while try except finally with def class async".split()  # noqa: SIM905
)

_TOKEN = re.compile(
    r"(?:[ \t\f]+|\\\n|\#[^\n]*)*(?:"
    r"""(?P<string>(?P<prefix>[rRbBuUfFtT]{0,2})(?P<quote>'''|\"\"\"|'|"))"""
    r"|(?P<name>(?:[A-Za-z_]|[^\0-\x7f])(?:[A-Za-z_0-9]+|[^\0-\x7f])*)"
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


class Lexed(NamedTuple):
    """A simple statement, a decorator, or the header of a block."""

    indent: int
    tokens: list[str]
    starts: list[int]  # of each token, in the text
    f_strings: list[range]  # the tokens that each is made of


def is_name(token: str) -> bool:
    return token[0].isalpha() or token[0] == "_" or token[0] > "\x7f"


def is_string(token: str) -> bool:
    return token.startswith('"')


def word(token: str) -> str:
    """Return the name or literal that a token is, or nothing if it says nothing of its own."""
    if token in KEYWORDS or token in ("self", "cls"):
        return ""
    return token.lstrip('"') if is_name(token) or token[0] in '"0123456789' else ""


def statements(text: str) -> Iterator[Lexed]:
    scanner = _Scanner(text)
    indent = depth = lambdas = 0
    line_start: int | None = 0  # None once the logical line has its first token
    while True:
        token, start = scanner.next()
        if token == "\n" and depth:
            continue
        if not token or (token in ("\n", ";") and not depth):
            if scanner.tokens:
                yield scanner.take(indent)
            if not token:
                return
            lambdas = 0
            line_start = scanner.position if token == "\n" else line_start
            continue
        if line_start is not None:
            indent = len(text[line_start:start].rpartition("\f")[2].expandtabs())
            line_start = None
        if token in OPENERS:
            depth += 1
        elif token in CLOSERS:
            depth = max(depth - 1, 0)
        elif token == "lambda" and not depth:
            lambdas += 1
        elif token == ":" and not depth:
            if lambdas:
                lambdas -= 1
            elif _opens_block(scanner.tokens):
                yield scanner.take(indent)
                indent += 1


def _opens_block(tokens: list[str]) -> bool:
    return tokens[0] in _COMPOUND or (tokens[0] == "case" and tokens[1] not in (":", ".", "="))


class _Scanner:
    """Moves through a text, and collects its tokens until they are taken."""

    def __init__(self, text: str) -> None:
        self._text = text
        self.position = 0
        self.tokens: list[str] = []
        self._starts: list[int] = []
        self._f_strings: list[range] = []

    def take(self, indent: int) -> Lexed:
        taken = Lexed(indent, self.tokens, self._starts, self._f_strings)
        self.tokens, self._starts, self._f_strings = [], [], []
        return taken

    def next(self) -> tuple[str, int]:
        """Read a token. Return it (empty at the end; of a string, its opening) and its start."""
        match = _TOKEN.match(self._text, self.position)
        assert match  # the last alternative matches anything
        kind = match.lastgroup or ""
        token, start, self.position = match[kind], match.start(kind), match.end()
        if kind == "string":
            self._string(start, match["prefix"], match["quote"])
        elif token not in ("", "\n", ";"):
            self.tokens.append(_number(token) if kind == "number" else token)
            self._starts.append(start)
        return token, start

    def _string(self, start: int, prefix: str, quote: str) -> None:
        pattern = (_FORMAT_TEXT if set(prefix) & set("fFtT") else _PLAIN_TEXT)[quote]
        self._literal_text(pattern, start)
        first = len(self.tokens) - 1
        while self._text.startswith("{", self.position):
            self._field()
            self._literal_text(pattern, self.position)
        if len(self.tokens) > first + 1:
            self._f_strings.append(range(first, len(self.tokens)))
        self.position = min(self.position + len(quote), len(self._text))

    def _literal_text(self, pattern: re.Pattern[str], start: int) -> None:
        match = pattern.match(self._text, self.position)
        assert match  # the pattern matches the empty string
        content, self.position = match[0].translate(_LAYOUT), match.end()
        if self.tokens and is_string(self.tokens[-1]):
            self.tokens[-1] += content
        else:
            self.tokens.append('"' + content)
            self._starts.append(start)

    def _field(self) -> None:
        """Read an f-string's expression. Its format spec is left to be read as literal text."""
        self.tokens.append("(")  # keeps a string in the expression from joining the text before it
        self._starts.append(self.position)
        self.position += 1
        depth = 0
        while token := self.next()[0]:
            if not depth and token in ("}", ":", ":="):
                self.tokens[-1] = ")"
                return
            if token in OPENERS:
                depth += 1
            elif token in CLOSERS:
                depth -= 1


def _number(token: str) -> str:
    token = token.lower().replace("_", "")
    if token.isdigit() or token.startswith(("0x", "0o", "0b")):
        return token
    suffix = "j" if token.endswith("j") else ""
    return repr(float(token.rstrip("j"))) + suffix
