"""Reading the errors that mypy emits: all of them, with columns that count characters."""

from __future__ import annotations

import bisect
import functools
import importlib.util
import itertools
import json
import os
import re
from collections import defaultdict
from contextlib import suppress
from typing import Any, Callable, Iterable, Mapping, NamedTuple

from pytest_mypy_gate.findings import Message
from pytest_mypy_gate.launcher import Stop
from pytest_mypy_gate.launcher.files import TrackedFiles
from pytest_mypy_gate.runs.failures import untrusted

# Every build includes this module. If its error does not come through, no other can be trusted to.
SAMPLE = os.path.join(os.path.dirname(__file__), "sample.txt")
SAMPLE_CODE = "return-value"
# mypy's older parser counts UTF-8 bytes. Its native parser means to count characters, but some
# builds convert from bytes twice. The column of the sample's error tells which.
_IN_BYTES, _IN_CHARACTERS, _CONVERTED_TWICE = 23, 19, 15

# mypy 1.x gives errors that stop the run as text, whatever the output format.
_TEXT = re.compile(
    r"(?P<file>.+?)(?::(?P<line>\d+))?(?::(?P<column>\d+))?: (?P<severity>error|note): "
    r"(?P<message>.*?)(?:  \[(?P<code>[\w-]+)\])?",
    re.S,
)


class Printed(NamedTuple):
    errors: list[Message]  # each with the notes on its line
    other: list[str]  # the lines that are neither errors nor notes


class _Span(NamedTuple):
    column: int
    end_line: int
    end_column: int


def parse(lines: Iterable[str], name_of: Callable[[str], str]) -> Printed:
    printed = Printed([], [])
    for line in lines:
        try:
            message, is_note = _message(line, name_of)
        except (ValueError, KeyError, TypeError):
            printed.other.append(line)
            continue
        last = printed.errors[-1] if printed.errors else None
        if not is_note:
            printed.errors.append(message)
        elif last and (last.path, last.line) == (message.path, message.line):
            notes = "\n".join(filter(None, (last.notes, message.text, message.notes)))
            printed.errors[-1] = last._replace(notes=notes)
    return printed


def _message(line: str, name_of: Callable[[str], str]) -> tuple[Message, bool]:
    """Return what a line says, and whether that is only a note."""
    match = None if line.startswith('{"') else _TEXT.fullmatch(line)
    if match:
        row: dict[str, Any] = match.groupdict()
        row.update(line=int(row["line"] or 0), column=int(row["column"] or 0) - 1)
    else:
        row = json.loads(line)
    message = Message(
        path=name_of(row["file"]),
        line=max(row["line"], 1),
        column=int(row["column"]),
        code=row["code"] or "misc",
        text=row["message"],
        notes=row.get("hint") or "",
    )
    return message, row["severity"] == "note"


def verified(
    lines: Iterable[str], counted: Mapping[str, Iterable[Any]], sample: str, files: TrackedFiles
) -> list[Message]:
    """Return the errors in mypy's lines, or stop if they cannot be trusted to be all."""
    printed = parse(lines, files.name_of)
    messages = verify(printed, counted, sample)
    return _in_characters(messages, _sample_error(printed, sample).column, files.source)


def verify(
    printed: Printed, counted: Mapping[str, Iterable[Any]], sample_path: str
) -> list[Message]:
    """Hold the printed errors against those that mypy counted, by path, in the checked modules.

    mypy prints equal messages once per line. Its own records have every faulty expression, and
    where each ends, so the result has one message for each.
    """
    if printed.other:
        raise Stop(untrusted(f"it printed a line of unknown shape: {printed.other[0][:200]!r}"))
    spans: dict[tuple[str, int, str], dict[_Span, None]] = defaultdict(dict)
    for path, records in counted.items():
        for record in records:
            if record.severity != "note":
                span = _Span(record.column, record.end_line, record.end_column)
                spans[path, max(record.line, 1), record.message][span] = None
    lost = spans.keys() - {(error.path, error.line, error.text) for error in printed.errors}
    if lost:
        raise Stop(untrusted(f"{len(lost)} of the {len(spans)} errors that it counted got lost"))
    _sample_error(printed, sample_path)
    messages = []
    for error in printed.errors:
        only = _Span(error.column, -1, -1)
        for span in spans.get((error.path, error.line, error.text), [only]):
            messages.append(error._replace(**span._asdict()))
    return [message for message in dict.fromkeys(messages) if message.path != sample_path]


def _sample_error(printed: Printed, sample_path: str) -> Message:
    for error in printed.errors:
        if error.path == sample_path and error.code == SAMPLE_CODE:
            return error
    raise Stop(untrusted("it did not report the error in a sample"))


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


def _in_characters(
    messages: list[Message], sample_column: int, read: Callable[[str], bytes | None]
) -> list[Message]:
    if sample_column == _IN_CHARACTERS:
        return messages
    if sample_column not in (_IN_BYTES, _CONVERTED_TWICE):
        raise Stop(untrusted(f"it put the error in a sample at column {sample_column}"))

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

    return list(map(convert, messages))
