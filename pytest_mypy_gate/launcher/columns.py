"""Making mypy's columns count characters.

mypy's older parser counts UTF-8 bytes. Its native parser means to count characters, but some
builds convert from bytes twice. The error in sample.txt, which every build checks, tells which.
"""

from __future__ import annotations

import bisect
import functools
import importlib.util
import itertools
import re
from contextlib import suppress
from typing import Callable

from pytest_mypy_gate.cache.model import Verified
from pytest_mypy_gate.common.runs import Message
from pytest_mypy_gate.launcher.protocol import End, Stop

_IN_BYTES, _IN_CHARACTERS, _CONVERTED_TWICE = 23, 19, 15  # the column of the sample's error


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
        """Undo a second conversion. Up to four columns fit; take the first at a token's edge."""
        bounds = self._offsets[column : column + 2] or [column]
        return next((c for c in range(bounds[0], bounds[-1]) if c in likely), bounds[0])


def in_characters(
    messages: Verified, sample_column: int, read: Callable[[str], bytes | None]
) -> Verified:
    if sample_column == _IN_CHARACTERS:
        return messages
    if sample_column not in (_IN_BYTES, _CONVERTED_TWICE):
        raise Stop(End.UNTRUSTED, f"it put the error in a sample at column {sample_column}")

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
        if sample_column == _CONVERTED_TWICE:
            return line.convert_back(column, line.ends if is_end else line.starts)
        return line.from_bytes(column)

    def convert(message: Message) -> Message:
        return message._replace(
            column=converted(message.path, message.line, message.column, is_end=False),
            end_column=converted(message.path, message.end_line, message.end_column, is_end=True),
        )

    return Verified(tuple(map(convert, messages)))
