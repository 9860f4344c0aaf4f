"""Reading the errors that mypy emits, and making sure that they are all of them."""

from __future__ import annotations

import json
import os
import re
from collections import defaultdict
from typing import Any, Callable, Iterable, Mapping, NamedTuple

from pytest_mypy_gate.cache.model import Verified
from pytest_mypy_gate.common.runs import Message
from pytest_mypy_gate.launcher.protocol import End, Stop

# Every build includes this module. If its error does not come through, no other can be trusted to.
SAMPLE = os.path.join(os.path.dirname(__file__), "sample.txt")
SAMPLE_CODE = "return-value"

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


def verify(printed: Printed, counted: Mapping[str, Iterable[Any]], sample_path: str) -> Verified:
    """Hold the printed errors against those that mypy counted, by path, in the checked modules.

    mypy prints equal messages once per line. Its own records have every faulty expression, and
    where each ends, so the result has one message for each.
    """
    if printed.other:
        raise Stop(End.UNTRUSTED, f"it printed a line of unknown shape: {printed.other[0][:200]!r}")
    spans: dict[tuple[str, int, str], dict[_Span, None]] = defaultdict(dict)
    for path, records in counted.items():
        for record in records:
            if record.severity != "note":
                span = _Span(record.column, record.end_line, record.end_column)
                spans[path, max(record.line, 1), record.message][span] = None
    lost = spans.keys() - {(error.path, error.line, error.text) for error in printed.errors}
    if lost:
        raise Stop(
            End.UNTRUSTED, f"{len(lost)} of the {len(spans)} errors that it counted got lost"
        )
    sample_error(printed, sample_path)
    messages = []
    for error in printed.errors:
        only = _Span(error.column, -1, -1)
        for span in spans.get((error.path, error.line, error.text), [only]):
            messages.append(error._replace(**span._asdict()))
    return Verified(tuple(m for m in dict.fromkeys(messages) if m.path != sample_path))


def sample_error(printed: Printed, sample_path: str) -> Message:
    for error in printed.errors:
        if error.path == sample_path and error.code == SAMPLE_CODE:
            return error
    raise Stop(End.UNTRUSTED, "it did not report the error in a sample")


def with_earlier(fresh: Verified, earlier: Iterable[Message]) -> Verified:
    """Add the errors of the reused modules, which were verified in the run that found them."""
    return Verified(tuple(sorted((*fresh, *earlier))))
