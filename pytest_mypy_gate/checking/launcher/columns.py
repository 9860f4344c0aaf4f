"""Making mypy's columns count characters.

mypy's older parser counts UTF-8 bytes. Its native parser means to count characters, but some
builds convert from bytes twice, so it is asked about a sample line.
"""

from __future__ import annotations

import bisect
import functools
import importlib.util
import itertools
import re
from contextlib import suppress
from typing import Any, Callable

from mypy.errors import Errors
from mypy.parse import parse

from pytest_mypy_gate.checking.model import Message
from pytest_mypy_gate.checking.protocol import Verified

_SAMPLE, _CONVERTED_TWICE = '"éééé"; x\n', 4


class _WideLine:
    """A line that has characters of several bytes."""

    def __init__(self, text: str) -> None:
        sizes = (len(character.encode("utf-8", "replace")) for character in text)
        self._offsets = [0, *itertools.accumulate(sizes)]
        self.starts = {token.start() for token in re.finditer(r"\w+|[^\s,;)\]]", text)}
        self.ends = {token.end() for token in re.finditer(r"\w+|[^\s,;(\[]", text)}

    def from_bytes(self, column: int) -> int:
        return bisect.bisect_right(self._offsets, column) - 1

    def convert_back(self, column: int, likely: set[int]) -> int:
        """Up to four columns were rounded to this one; take the first that is a token's edge."""
        bounds = self._offsets[column : column + 2] or [column]
        return next((c for c in range(bounds[0], bounds[-1]) if c in likely), bounds[0])


def in_characters(
    messages: Verified, options: Any, read: Callable[[str], bytes | None]
) -> Verified:
    is_native = getattr(options, "native_parser", False)
    if is_native and not _converts_twice(options):
        return messages

    @functools.lru_cache(None)
    def lines(path: str) -> list[str]:
        with suppress(SyntaxError, UnicodeError):
            return importlib.util.decode_source(read(path) or b"").split("\n")
        return []

    @functools.lru_cache(None)
    def wide_line(path: str, number: int) -> _WideLine | None:
        text = "".join(lines(path)[number - 1 : number])
        return None if text.isascii() else _WideLine(text)

    def converted(path: str, number: int, column: int, is_end: bool) -> int:
        line = wide_line(path, number) if column > 0 else None
        if line is None:
            return column
        if is_native:
            return line.convert_back(column, line.ends if is_end else line.starts)
        return line.from_bytes(column)

    def convert(message: Message) -> Message:
        return message._replace(
            column=converted(message.path, message.line, message.column, is_end=False),
            end_column=converted(message.path, message.end_line, message.end_column, is_end=True),
        )

    return Verified(tuple(map(convert, messages)))


def _converts_twice(options: Any) -> bool:
    with suppress(Exception):  # a release with another `parse` is taken at its word
        tree = parse(_SAMPLE, "sample.py", "sample", Errors(options), options, eager=True)
        return bool(tree.defs[1].column == _CONVERTED_TWICE)
    return False
