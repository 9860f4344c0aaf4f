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
from typing import Any, Callable, Iterable, Mapping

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
_START = re.compile(r"\b\w|[^\w\s,;)\]]")  # of a token
_END = re.compile(r"(?<=\w)\b|(?<=[^\w\s,;(\[])")

# mypy 1.x gives errors that stop the run as text, whatever the output format.
_TEXT = re.compile(
    r"(?P<file>.+?)(?::(?P<line>\d+))?(?::(?P<column>\d+))?: (?P<severity>error|note): "
    r"(?P<message>.*?)(?:  \[(?P<code>[\w-]+)\])?",
    re.S,
)


def parse(lines: Iterable[str], name_of: Callable[[str], str]) -> tuple[list[Message], list[str]]:
    """Return the errors, each with the notes on its line, and the lines that are neither."""
    errors: list[Message] = []
    other = []
    for line in lines:
        try:
            if match := not line.startswith('{"') and _TEXT.fullmatch(line):
                row: dict[str, Any] = match.groupdict()
                row.update(line=int(row["line"] or 0), column=int(row["column"] or 0) - 1)
            else:
                row = json.loads(line)
            place = (name_of(row["file"]), max(row["line"], 1), int(row["column"]))
            said = Message(*place, row["code"] or "misc", row["message"], row.get("hint") or "")
            is_note = row["severity"] == "note"
        except (ValueError, KeyError, TypeError):
            other.append(line)
            continue
        if not is_note:
            errors.append(said)
        elif errors and (errors[-1].path, errors[-1].line) == (said.path, said.line):
            notes = "\n".join(filter(None, (errors[-1].notes, said.text, said.notes)))
            errors[-1] = errors[-1]._replace(notes=notes)
    return errors, other


def verified(
    lines: Iterable[str], counted: Mapping[str, Iterable[Any]], files: TrackedFiles
) -> list[Message]:
    """Hold the printed errors against those that mypy counted, by path, in the checked modules.

    mypy prints equal messages once per line. Its own records have every faulty expression, and
    where each ends, so the result has one message for each.
    """
    (printed, other), sample = parse(lines, files.name_of), files.name_of(SAMPLE)
    if other:
        raise Stop(untrusted(f"it printed a line of unknown shape: {other[0][:200]!r}"))
    spans = defaultdict(list)
    for path, records in counted.items():
        for e in (record for record in records if record.severity != "note"):
            spans[path, max(e.line, 1), e.message].append((e.column, e.end_line, e.end_column))
    if lost := spans.keys() - {(error.path, error.line, error.text) for error in printed}:
        raise Stop(untrusted(f"{len(lost)} of the {len(spans)} errors that it counted got lost"))
    columns = [e.column for e in printed if e.path == sample and e.code == SAMPLE_CODE]
    if not columns:
        raise Stop(untrusted("it did not report the error in a sample"))
    messages = (
        e._replace(column=column, end_line=end_line, end_column=end)
        for e in printed
        for column, end_line, end in spans.get((e.path, e.line, e.text), [(e.column, -1, -1)])
        if e.path != sample
    )
    return _in_characters(list(dict.fromkeys(messages)), columns[0], files.source)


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
    def offsets(path: str, number: int) -> list[int]:
        """Return where each character of a line starts in bytes, or nothing if it is ASCII."""
        text = "".join(lines(path)[number - 1 : number])
        sizes = (len(character.encode("utf-8", "replace")) for character in text)
        return [] if text.isascii() else [0, *itertools.accumulate(sizes)]

    def converted(path: str, number: int, column: int, edge: re.Pattern[str]) -> int:
        if column <= 0 or not offsets(path, number):
            return column
        if sample_column == _IN_BYTES:
            return bisect.bisect_right(offsets(path, number), column) - 1
        # Up to four columns fit a second conversion. Take the first at a token's edge.
        bounds = offsets(path, number)[column : column + 2] or [column]
        fitting = range(bounds[0], bounds[-1])
        return next((c for c in fitting if edge.match(lines(path)[number - 1], c)), bounds[0])

    return [
        message._replace(
            column=converted(message.path, message.line, message.column, _START),
            end_column=converted(message.path, message.end_line, message.end_column, _END),
        )
        for message in messages
    ]
