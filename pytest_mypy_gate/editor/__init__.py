"""`gated-mypy`, which takes mypy's command line and gives the gate's verdict, for editors.

Its runs have a cache of their own, so unsaved text leaves no trace in that of `mypy-gate check`,
and neither has to wait for the other.
"""

from __future__ import annotations

import atexit
import functools
import gc
import io
import os
import subprocess
import sys
from collections import defaultdict
from contextlib import redirect_stderr, suppress
from pathlib import Path
from typing import Mapping, NamedTuple, Sequence

from pytest_mypy_gate import gate
from pytest_mypy_gate.editor import mypy_formats
from pytest_mypy_gate.editor.mypy_formats import CommandLine, Diagnostic
from pytest_mypy_gate.gate import Gate, Options, reporting
from pytest_mypy_gate.matching.merge import Error
from pytest_mypy_gate.reports import Report
from pytest_mypy_gate.settings import project
from pytest_mypy_gate.util import GateError
from pytest_mypy_gate.util.console import utf8_streams
from pytest_mypy_gate.util.paths import Places, is_under, relative
from pytest_mypy_gate.util.processes import terminate_like_interrupt

_PREVENTED = 2  # mypy's status when it could not check
# As the `mypy` command does, this keeps the working folder off the import path.
_START = "import os, sys; sys.path[0] = os.devnull; import mypy.__main__ as m; m.console_entry()"
_PLAIN_MYPY = (sys.executable, "-c", _START)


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
        asked = mypy_formats.parse(words)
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
    print(mypy_formats.render(found, asked.display, checked), end="", flush=True)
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
        name = next((name for name in spelled if is_under(error.path, name)), None)
        if name:  # the file is spelled as the editor did, which may be through a link
            file = os.path.normpath(os.path.join(spelled[name], relative(error.path, name)))
            only = f" ({subset} only)" if (subset := report.subset(error)) else ""
            error = error._replace(path=file, message=error.message + only)
            if severity == "note":
                error = error._replace(message=f"Known error: {error.message}", notes="")
            found.append(Diagnostic(severity, error))
    found.sort(key=lambda item: (item.error.path, item.error.line, item.error.column))
    if set(report.unanswered).difference(*(item.error.targets for item in found)):
        return [_failure(next(iter(spelled.values())), report.no_answer()), *found]
    return found


def _failure(file: str, cause: str) -> Diagnostic:
    return Diagnostic("error", Error(file, 1, 1, "mypy-gate", f"mypy-gate: {cause}", ()))
