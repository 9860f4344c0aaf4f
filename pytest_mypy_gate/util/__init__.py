"""Files, processes and git, and here what all parts share: targets, and messages to users."""

from __future__ import annotations

import re
from typing import Iterable, NamedTuple, Sequence


class GateError(Exception):
    """The gate cannot give an answer. The text names the cause and the remedy."""


class Target(NamedTuple):
    version: str  # such as "3.10"
    platform: str  # a value of sys.platform


ON, OFF = ("true", "yes", "on", "1"), ("false", "no", "off", "0")  # a switch in a config
_MOST_NAMED = 5  # as many as read well in a sentence
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def inert(text: str) -> str:
    """Return one line that can neither drive a terminal nor issue a CI command."""
    text = _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
    # `##[` and `##vso[` are obeyed anywhere in a line, and `::` at its start.
    text = re.sub(r"##(?=(?:vso)?\[)", "## ", text, flags=re.I)
    return re.sub(r"^(\s*):(?=:)", r"\1\\:", text)


def as_lines(lines: Iterable[str]) -> str:
    return "".join(f"{inert(line)}\n" for line in lines)


def abridged(names: Sequence[str], most: int = _MOST_NAMED) -> str:
    shown, left = ", ".join(names[:most]), len(names) - most
    return f"{shown} and {left} more" if left > 0 else shown


def count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number} {noun}s"
