"""mypy's command line and its output, as far as editors use them. Other flags are passed over."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Iterator, Mapping, NamedTuple, Sequence

from pytest_mypy_gate.matching.merge import Error
from pytest_mypy_gate.settings import mypy_config
from pytest_mypy_gate.util import count, inert
from pytest_mypy_gate.util.files import read_if_present

# With one of these, the question is not about the files of a project.
_FOR_MYPY_ITSELF = (
    *("-V", "--version", "-h", "--help", "-c", "--command", "-m", "--module", "-p", "--package"),
)
_SWITCHES = {
    "--show-column-numbers": ("columns", True),
    "--hide-column-numbers": ("columns", False),
    "--show-error-end": ("ends", True),
    "--hide-error-end": ("ends", False),
    "--show-absolute-path": ("absolute_paths", True),
    "--hide-absolute-path": ("absolute_paths", False),
    "--show-error-codes": ("codes", True),
    "--hide-error-codes": ("codes", False),
    "--error-summary": ("summary", True),
    "--no-error-summary": ("summary", False),
}


class Display(NamedTuple):
    columns: bool = False
    ends: bool = False
    absolute_paths: bool = False
    codes: bool = True
    summary: bool = True
    json: bool = False


class CommandLine(NamedTuple):
    paths: tuple[str, ...]  # absolute
    shadows: Mapping[str, str]  # a file, and the one that has its unsaved text
    display: Display
    flags: tuple[str, ...]  # all but the paths, for plain mypy
    is_for_mypy_itself: bool


def parse(argv: Sequence[str]) -> CommandLine:
    flags: list[str] = []
    paths, shadows, switches = [], {}, {}
    follows_a_flag = False
    for flag, *values in mypy_config.grouped(mypy_config.expanded(argv, Path(), read_if_present)):
        # After a flag that we do not know, a word that is no source may be its value.
        if not flag and (_is_source(values[0]) or not follows_a_flag):
            paths.append(os.path.abspath(values[0]))
        else:
            flags += [flag, *values] if flag else values
        follows_a_flag = bool(flag) and not values and flag not in _SWITCHES
        if flag == "--shadow-file":
            shadows[os.path.abspath(values[0])] = values[1]
        elif flag in ("--output", "-O"):
            switches["json"] = values == ["json"]
        elif flag in _SWITCHES:
            switches.update([_SWITCHES[flag]])
    is_for_mypy_itself = any(flag in _FOR_MYPY_ITSELF for flag in flags)
    return CommandLine(tuple(paths), shadows, Display(**switches), tuple(flags), is_for_mypy_itself)


def _is_source(word: str) -> bool:
    return os.path.exists(word) or word.endswith((".py", ".pyi"))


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
