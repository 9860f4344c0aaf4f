"""What an editor shows, and mypy's formats for it."""

from __future__ import annotations

import json
import os
from typing import Iterator, NamedTuple, Sequence

from pytest_mypy_gate.editor.command_line import Display
from pytest_mypy_gate.matching.merge import Error
from pytest_mypy_gate.util import count, inert


class Diagnostic(NamedTuple):
    """A line of mypy's output. Lines and columns start at 1, and the end is the last character."""

    file: str  # absolute
    severity: str  # error or note
    message: str
    code: str
    line: int = 1
    column: int = 1
    end_line: int = 1
    end_column: int = 1
    notes: str = ""


def of_error(error: Error, file: str, severity: str, message: str) -> Diagnostic:
    start = (error.line, error.column)
    end = max((error.end_line, error.end_column), start)
    notes = error.notes if severity == "error" else ""
    return Diagnostic(file, severity, message, error.code, *start, *end, notes)


def of_failure(file: str, cause: str, severity: str = "error") -> Diagnostic:
    return Diagnostic(file, severity, f"mypy-gate: {cause}", "mypy-gate")


def render(diagnostics: Sequence[Diagnostic], display: Display, checked: int | None) -> str:
    """Write mypy's output. `checked` is the number of files, or None if checking was prevented."""
    if display.json:
        return "".join(_as_json(item, display) + "\n" for item in diagnostics)
    lines = [line for item in diagnostics for line in _as_text(item, display)]
    lines += [_summary(diagnostics, checked)] if display.summary else []
    return "".join(line + "\n" for line in lines)


def _shown_path(file: str, display: Display) -> str:
    here = os.path.join(os.getcwd(), "")
    return file[len(here) :] if file.startswith(here) and not display.absolute_paths else file


def _as_text(item: Diagnostic, display: Display) -> Iterator[str]:
    numbers = [item.line, item.column, item.end_line, item.end_column]
    shown = 4 if display.ends else 2 if display.columns else 1
    place = ":".join([_shown_path(item.file, display), *map(str, numbers[:shown])])
    code = f"  [{item.code}]" if display.codes else ""
    yield inert(f"{place}: {item.severity}: {item.message}{code}")
    yield from (inert(f"{place}: note: {note}") for note in item.notes.splitlines())


def _as_json(item: Diagnostic, display: Display) -> str:
    return json.dumps(
        {
            "file": _shown_path(item.file, display),
            "line": item.line,
            "column": item.column - 1,
            "end_line": item.end_line,
            "end_column": item.end_column,
            "message": item.message,
            "hint": item.notes or None,
            "code": item.code,
            "severity": item.severity,
        }
    )


def _summary(diagnostics: Sequence[Diagnostic], checked: int | None) -> str:
    files = [item.file for item in diagnostics if item.severity == "error"]
    found = f"Found {count(len(files), 'error')} in {count(len(set(files)), 'file')}"
    if checked is None:
        return f"{found} (errors prevented further checking)"
    if files:
        return f"{found} (checked {count(checked, 'source file')})"
    return f"Success: no issues found in {count(checked, 'source file')}"
