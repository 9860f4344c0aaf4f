"""The `gated-mypy` command."""

from __future__ import annotations

import atexit
import gc
import io
import os
import subprocess
import sys
from collections import defaultdict
from contextlib import redirect_stderr
from pathlib import Path
from typing import Sequence

from pytest_mypy_gate.editor import command_line, diagnostics, verdict
from pytest_mypy_gate.editor.command_line import CommandLine
from pytest_mypy_gate.editor.verdict import Shown
from pytest_mypy_gate.settings import mypy_config, project
from pytest_mypy_gate.util import GateError
from pytest_mypy_gate.util.console import restart_in_utf8_mode, writable
from pytest_mypy_gate.util.processes import terminate_like_interrupt

_PREVENTED = 2  # mypy's status when it could not check
# As the `mypy` command does, this keeps the working folder off the import path.
_PLAIN_MYPY = (
    "import os, sys; sys.path[0] = os.devnull; import mypy.__main__ as m; m.console_entry()"
)


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        restart_in_utf8_mode(__name__)
    words = list(sys.argv[1:] if argv is None else argv)
    atexit.register(gc.freeze)  # or Python's last search for garbage keeps the editor waiting
    try:
        with terminate_like_interrupt(), writable():
            return _run(words)
    except (KeyboardInterrupt, BrokenPipeError):  # the editor has moved on
        return _PREVENTED


def _run(words: list[str]) -> int:
    try:
        asked = command_line.parse(words)
    except GateError:  # an @file that cannot be read
        return _become_plain_mypy(words)
    by_project = defaultdict(list)
    for path in () if asked.is_for_mypy_itself else asked.paths or [os.getcwd()]:
        by_project[_project_of(Path(path))].append(path)
    uncovered = by_project.pop(None, [])
    results = [_of_project(root, paths, asked) for root, paths in by_project.items() if root]
    uncovered += [path for result in results for path in result.uncovered]
    counts = [result.files for result in results]
    if not any(counts) and None not in counts:
        return _become_plain_mypy(words)
    found = [item for result in results for item in result.diagnostics]
    checked = None if None in counts else sum(filter(None, counts))
    print(diagnostics.render(found, asked.display, checked), end="", flush=True)
    status = _PREVENTED if checked is None else int(any(d.severity == "error" for d in found))
    if uncovered:
        return max(status, subprocess.call(_plain_mypy([*asked.flags, *uncovered])))
    return status


def _project_of(path: Path) -> Path | None:
    """Return the nearest project with a gate, which may check one without that lies inside it."""
    start = (path if path.is_dir() else path.parent).resolve()
    for folder in (start, *start.parents):
        if project.has_adopted_the_gate(folder):
            return folder
        if mypy_config.is_repository(folder):
            break
    return None


def _of_project(root: Path, paths: list[str], asked: CommandLine) -> Shown:
    """Judge a project's files. Whatever goes wrong becomes one diagnostic."""
    try:
        with redirect_stderr(io.StringIO()):  # some plugins show stderr as an error
            return verdict.of_paths(root, paths, asked.shadows)
    except verdict.Superseded:
        failure = diagnostics.of_failure(paths[0], "a later check has taken over", "note")
    except (GateError, OSError) as error:
        failure = diagnostics.of_failure(paths[0], str(error))
    except Exception as error:
        failure = diagnostics.of_failure(paths[0], f"{error!r}. `mypy-gate check` may say more.")
    return Shown([failure], None)


def _plain_mypy(words: Sequence[str]) -> list[str]:
    return [sys.executable, "-c", _PLAIN_MYPY, *words]


def _become_plain_mypy(words: Sequence[str]) -> int:
    """Run plain mypy as this very process where possible, so that a kill reaches it."""
    if sys.platform == "win32":
        return subprocess.call(_plain_mypy(words))
    os.execv(sys.executable, _plain_mypy(words))
