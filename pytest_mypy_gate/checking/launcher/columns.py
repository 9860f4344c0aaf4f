"""Making mypy's columns count characters.

mypy's older parser counts UTF-8 bytes. Its native parser means to count characters, but some
builds convert from bytes twice, so it is asked about a sample line.
"""

from __future__ import annotations

import functools
import importlib.util
import re
from contextlib import suppress
from typing import Any, Callable

from mypy.errors import Errors
from mypy.parse import parse

from pytest_mypy_gate.checking.model import Message

_SAMPLE, _CONVERTED_TWICE = '"éééé"; x\n', 4


def in_characters(messages: list[Message], options: Any, read: Any) -> list[Message]:
    @functools.lru_cache(None)
    def wide_lines(path: str) -> dict[int, str]:
        with suppress(OSError, SyntaxError, UnicodeError):
            lines = importlib.util.decode_source(read(path)).split("\n")
            return {number: line for number, line in enumerate(lines, 1) if not line.isascii()}
        return {}

    convert = _converter(options)
    return [
        message._replace(column=convert(wide_lines(message.path)[message.line], message.column))
        if message.column > 0 and message.line in wide_lines(message.path)
        else message
        for message in messages
    ]


def _converter(options: Any) -> Callable[[str, int], int]:
    if not getattr(options, "native_parser", False):
        return lambda line, column: len(line.encode()[:column].decode("utf-8", "ignore"))
    with suppress(Exception):  # a release with another `parse` is taken at its word
        tree = parse(_SAMPLE, "sample.py", "sample", Errors(options), options, eager=True)
        if tree.defs[1].column == _CONVERTED_TWICE:
            return _convert_back
    return lambda line, column: column


def _convert_back(line: str, column: int) -> int:
    """Up to four columns were rounded to this one; take the first at which a token starts."""
    first, last = (len(line[:end].encode()) for end in (column, column + 1))
    starts = (token.start() for token in re.finditer(r"\w+|[^\s,;)\]]", line))
    return next((start for start in starts if first <= start < last), first)
