"""What a mypy run for one target comes to."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple


class Message(NamedTuple):
    """An error from mypy. The column counts characters from 0, and is -1 where there is none."""

    path: str
    line: int
    column: int
    code: str
    text: str
    notes: str = ""


@dataclass(frozen=True)
class Failure:
    cause: str
    remedy: str
    blockers: tuple[Message, ...] = ()


@dataclass(frozen=True)
class Run:
    """A complete run has no failure. An incomplete one has no messages and no files."""

    version: str
    release: str
    failure: Failure | None = None
    messages: tuple[Message, ...] = ()
    files: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    untyped: tuple[str, ...] = ()
