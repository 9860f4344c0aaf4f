"""mypy's command line and its output, as far as editors use them. Other flags are passed over."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path
from typing import Mapping, NamedTuple, Sequence

from pytest_mypy_gate.matching.merge import Error
from pytest_mypy_gate.settings import mypy_config
from pytest_mypy_gate.util import count, inert
from pytest_mypy_gate.util.files import read_if_present
from pytest_mypy_gate.util.paths import MODULE_SUFFIXES

# With one of these, the question is not about the files of a project.
_FOR_MYPY_ITSELF = re.compile(r"-[Vhcmp]|--(version|help|command|module|package)")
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
        is_source = not flag and (os.path.exists(values[0]) or values[0].endswith(MODULE_SUFFIXES))
        # After a flag that we do not know, a word that is no source may be its value.
        if is_source or not (flag or follows_a_flag):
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
    is_for_mypy_itself = any(map(_FOR_MYPY_ITSELF.fullmatch, flags))
    return CommandLine(tuple(paths), shadows, Display(**switches), tuple(flags), is_for_mypy_itself)


class Diagnostic(NamedTuple):
    severity: str  # error or note
    error: Error  # with an absolute path


def render(diagnostics: Sequence[Diagnostic], display: Display, checked: int | None) -> str:
    """Write mypy's output. `checked` is the number of files, or None if checking was prevented."""
    here, lines = os.path.join(os.getcwd(), ""), []
    for severity, error in diagnostics:
        is_inside = error.path.startswith(here) and not display.absolute_paths
        file = error.path[len(here) :] if is_inside else error.path
        end = max((error.end_line, error.end_column), (error.line, error.column))
        if display.json:
            data = {"file": file, "line": error.line, "column": error.column - 1}
            data.update(end_line=end[0], end_column=end[1], message=error.message)
            data.update(hint=error.notes or None, code=error.code, severity=severity)
            lines.append(json.dumps(data))
            continue
        shown = 4 if display.ends else 2 if display.columns else 1
        place = ":".join(map(str, [file, *[error.line, error.column, *end][:shown]]))
        code = f"  [{error.code}]" if display.codes else ""
        lines.append(inert(f"{place}: {severity}: {error.message}{code}"))
        lines += [inert(f"{place}: note: {note}") for note in error.notes.splitlines()]
    lines += [_summary(diagnostics, checked)] if display.summary and not display.json else []
    return "".join(line + "\n" for line in lines)


def _summary(diagnostics: Sequence[Diagnostic], checked: int | None) -> str:
    files = [item.error.path for item in diagnostics if item.severity == "error"]
    found = f"Found {count(len(files), 'error')} in {count(len(set(files)), 'file')}"
    if checked is None:
        return f"{found} (errors prevented further checking)"
    if files:
        return f"{found} (checked {count(checked, 'source file')})"
    return f"Success: no issues found in {count(checked, 'source file')}"
