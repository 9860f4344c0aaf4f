"""Reading the lines that mypy emits."""

from __future__ import annotations

import json
import re
from typing import Any, Iterable

from pytest_mypy_gate.checking.inputs import portable
from pytest_mypy_gate.checking.model import Message

# mypy 1.x gives errors that stop the run as text, whatever the output format.
_TEXT = re.compile(
    r"(?P<file>.+?)(?::(?P<line>\d+))?(?::(?P<column>\d+))?: (?P<severity>error|note): "
    r"(?P<message>.*?)(?:  \[(?P<code>[\w-]+)\])?",
    re.S,
)


def parse(lines: Iterable[str], root: str) -> tuple[list[Message], list[str]]:
    """Return the errors, each with the notes on its line, and the lines that are neither."""
    errors: list[Message] = []
    other = []
    paths: dict[str, str] = {}
    for line in lines:
        if line.startswith('{"'):
            row = json.loads(line)
        elif match := _TEXT.fullmatch(line):
            row = match.groupdict()
            row.update(line=int(row["line"] or 0), column=int(row["column"] or 0) - 1)
        else:
            other.append(line)
            continue
        if row["file"] not in paths:
            paths[row["file"]] = portable(row["file"], root)
        place = (paths[row["file"]], max(row["line"], 1))
        hint = row.get("hint") or ""
        if row["severity"] != "note":
            errors.append(
                Message(*place, row["column"], row["code"] or "misc", row["message"], hint)
            )
        elif errors and errors[-1][:2] == place:
            notes = "\n".join(filter(None, (errors[-1].notes, row["message"], hint)))
            errors[-1] = errors[-1]._replace(notes=notes)
    return errors, other


def with_spans(messages: list[Message], errors: Any, root: str) -> list[Message]:
    spans: dict[tuple[str, int, str], dict[tuple[int, int, int], None]] = {}
    for file, infos in errors.error_info_map.items():
        path = portable(file, root)
        for info in infos:
            span = (info.column, info.end_line, info.end_column)
            spans.setdefault((path, info.line, info.message), {})[span] = None
    return [
        m._replace(column=column, end_line=end_line, end_column=end_column)
        for m in messages
        for column, end_line, end_column in spans.get(
            (m.path, m.line, m.text), [(m.column, -1, -1)]
        )
    ]
