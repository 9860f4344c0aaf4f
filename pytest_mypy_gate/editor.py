"""`gated-mypy`, which takes mypy's command line and gives the gate's verdict, for editors.

Its runs have a cache of their own, so unsaved text leaves no trace in that of `mypy-gate check`,
and neither has to wait for the other.
"""

from __future__ import annotations

import atexit
import functools
import gc
import io
import json
import os
import re
import subprocess
import sys
from collections import defaultdict
from contextlib import redirect_stderr, suppress
from pathlib import Path
from typing import Mapping, NamedTuple, Sequence

from pytest_mypy_gate import gate
from pytest_mypy_gate.gate import Gate, Options, reporting
from pytest_mypy_gate.matching.merge import Error
from pytest_mypy_gate.reports import Report
from pytest_mypy_gate.settings import mypy_config, project
from pytest_mypy_gate.util import GateError, count, inert
from pytest_mypy_gate.util.console import utf8_streams
from pytest_mypy_gate.util.files import read_if_present
from pytest_mypy_gate.util.paths import MODULE_SUFFIXES, Places, relative, with_parents
from pytest_mypy_gate.util.processes import terminate_like_interrupt

_PREVENTED = 2  # mypy's status when it could not check
# As the `mypy` command does, this keeps the working folder off the import path.
_START = "import os, sys; sys.path[0] = os.devnull; import mypy.__main__ as m; m.console_entry()"
_PLAIN_MYPY = (sys.executable, "-c", _START)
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


class Diagnostic(NamedTuple):
    severity: str  # error or note
    error: Error  # with an absolute path


class Shown(NamedTuple):
    diagnostics: list[Diagnostic]
    files: int | None  # how many were checked; None if checking was prevented
    uncovered: Sequence[str] = ()  # the paths that no check reports on


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    atexit.register(gc.freeze)  # or Python's last search for garbage keeps the editor waiting
    try:
        with terminate_like_interrupt(), utf8_streams(__name__ if argv is None else None):
            return _run(words)
    except (KeyboardInterrupt, BrokenPipeError):  # the editor has moved on
        return _PREVENTED


def _run(words: list[str]) -> int:
    try:
        asked = _parse(words)
    except GateError:  # an @file that cannot be read
        return _become_plain_mypy(words)
    by_project = defaultdict(list)
    for path in () if asked.is_for_mypy_itself else asked.paths or [os.getcwd()]:
        # The nearest project with a gate may check one without that lies inside it.
        folder = Path(path if os.path.isdir(path) else os.path.dirname(path)).resolve()
        by_project[project.nearest_gate(folder)].append(path)
    uncovered = by_project.pop(None, [])
    results = [_of_project(root, paths, asked) for root, paths in by_project.items() if root]
    uncovered += [path for result in results for path in result.uncovered]
    counts = [result.files for result in results]
    if not any(counts) and None not in counts:
        return _become_plain_mypy(words)
    found = [item for result in results for item in result.diagnostics]
    checked = None if None in counts else sum(filter(None, counts))
    print(_render(found, asked.display, checked), end="", flush=True)
    status = _PREVENTED if checked is None else int(any(d.severity == "error" for d in found))
    if uncovered:
        return max(status, subprocess.call([*_PLAIN_MYPY, *asked.flags, *uncovered]))
    return status


def _of_project(root: Path, paths: list[str], asked: CommandLine) -> Shown:
    """Judge a project's files or folders. Whatever goes wrong becomes one diagnostic."""
    try:
        spelled, unsaved = {project.relative_path(root, root, path): path for path in paths}, {}
        for file, shadow in asked.shadows.items():
            with suppress(GateError):  # the file is another project's
                real = root / project.relative_path(root, root, file)
                unsaved[real.as_posix()] = Path(shadow).read_bytes()
        options = Options(paths=tuple(spelled), exact=False, unsaved=unsaved)
        with redirect_stderr(io.StringIO()):  # some plugins show stderr as an error
            return gate.run(functools.partial(_judge, spelled), project.load(root), options)
    except (GateError, OSError) as error:
        return Shown([_failure(paths[0], str(error))], None)
    except Exception as error:
        return Shown([_failure(paths[0], f"{error!r}. `mypy-gate check` may say more.")], None)


def _become_plain_mypy(words: Sequence[str]) -> int:
    """Run plain mypy as this very process where possible, so that a kill reaches it."""
    if sys.platform == "win32":
        return subprocess.call([*_PLAIN_MYPY, *words])
    os.execv(sys.executable, [*_PLAIN_MYPY, *words])


def _judge(spelled: Mapping[str, str], attempt: Gate) -> Shown:
    context = attempt.context._replace(cache=attempt.context.cache / "editor")
    # A file that the project's checks leave out gets plain mypy's answer.
    selection = attempt.selection._replace(adds_checks=False)
    attempt = attempt._replace(context=context, selection=selection)
    baseline = gate.read_baseline(attempt.settings)
    runs = attempt.runs(attempt.plan(baseline.named_platforms))
    runs = [run for run in runs if run.failure or run.files or run.silenced]
    report = reporting.judged(attempt, baseline, runs)
    diagnostics = _diagnostics(report, spelled, attempt.settings.known_in_editor)
    if report.unanswered:
        return Shown(diagnostics, None)
    seen = {file for run in runs for file in run.seen()}
    uncovered = [path for name, path in spelled.items() if not Places(seen).reaches_into(name)]
    return Shown(diagnostics, sum(map(Places(spelled).holds, seen)), uncovered)


def _diagnostics(report: Report, spelled: Mapping[str, str], with_known: bool) -> list[Diagnostic]:
    found: list[Diagnostic] = []
    errors = [(error, "error") for error in (*report.blockers, *report.new)]
    for error, severity in errors + [(error, "note") for error in report.known if with_known]:
        name = next((name for name in spelled if name in with_parents(error.path)), None)
        if name:  # the file is spelled as the editor did, which may be through a link
            file = os.path.normpath(os.path.join(spelled[name], relative(error.path, name)))
            only = f" ({subset} only)" if (subset := report.subset(error)) else ""
            error = error._replace(path=file, message=error.message + only)
            if severity == "note":
                error = error._replace(message=f"Known error: {error.message}", notes="")
            found.append(Diagnostic(severity, error))
    found.sort(key=lambda item: (item.error.path, item.error.line, item.error.column))
    # A target without an answer has only blockers, which may lie in other files.
    if set(report.unanswered).difference(*(item.error.targets for item in found)):
        return [_failure(next(iter(spelled.values())), report.no_answer()), *found]
    return found


def _failure(file: str, cause: str) -> Diagnostic:
    return Diagnostic("error", Error(file, 1, 1, "mypy-gate", f"mypy-gate: {cause}", ()))


def _parse(argv: Sequence[str]) -> CommandLine:
    """Read mypy's command line, as far as editors use it. Other flags are passed over."""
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


def _render(diagnostics: Sequence[Diagnostic], display: Display, checked: int | None) -> str:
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
