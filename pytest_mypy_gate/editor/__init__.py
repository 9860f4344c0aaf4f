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
from typing import Callable, Iterator, Mapping, NamedTuple, Sequence

from pytest_mypy_gate import gate
from pytest_mypy_gate.editor import mypy_formats
from pytest_mypy_gate.editor.mypy_formats import CommandLine, Diagnostic, of_error, of_failure
from pytest_mypy_gate.gate import Gate, Options, reporting
from pytest_mypy_gate.gate.verdict import verdicts_of
from pytest_mypy_gate.matching.merge import Error
from pytest_mypy_gate.reports import Report
from pytest_mypy_gate.runs import NOT_REPORTED
from pytest_mypy_gate.runs.inputs import digest, read_bytes
from pytest_mypy_gate.settings import project
from pytest_mypy_gate.util import GateError
from pytest_mypy_gate.util.console import utf8_streams
from pytest_mypy_gate.util.paths import Places, is_under, relative
from pytest_mypy_gate.util.processes import terminate_like_interrupt

_PREVENTED = 2  # mypy's status when it could not check
# As the `mypy` command does, this keeps the working folder off the import path.
_PLAIN_MYPY = (
    "import os, sys; sys.path[0] = os.devnull; import mypy.__main__ as m; m.console_entry()"
)


class Superseded(Exception):
    """A later run is checking other text of the same files."""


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
        by_project[_project_of(Path(path))].append(path)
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
        return max(status, subprocess.call(_plain_mypy([*asked.flags, *uncovered])))
    return status


def _project_of(path: Path) -> Path | None:
    """Return the nearest project with a gate, which may check one without that lies inside it."""
    return project.nearest_gate((path if path.is_dir() else path.parent).resolve())


def _of_project(root: Path, paths: list[str], asked: CommandLine) -> Shown:
    """Judge a project's files. Whatever goes wrong becomes one diagnostic."""
    try:
        with redirect_stderr(io.StringIO()):  # some plugins show stderr as an error
            return _of_paths(root, paths, asked.shadows)
    except Superseded:
        failure = of_failure(paths[0], "a later check has taken over", "note")
    except (GateError, OSError) as error:
        failure = of_failure(paths[0], str(error))
    except Exception as error:
        failure = of_failure(paths[0], f"{error!r}. `mypy-gate check` may say more.")
    return Shown([failure], None)


def _plain_mypy(words: Sequence[str]) -> list[str]:
    return [sys.executable, "-c", _PLAIN_MYPY, *words]


def _become_plain_mypy(words: Sequence[str]) -> int:
    """Run plain mypy as this very process where possible, so that a kill reaches it."""
    if sys.platform == "win32":
        return subprocess.call(_plain_mypy(words))
    os.execv(sys.executable, _plain_mypy(words))


def _of_paths(root: Path, paths: Sequence[str], shadows: Mapping[str, str]) -> Shown:
    """Judge some files or folders of a project. All paths are absolute."""
    spelled = {_in_project(root, path): path for path in paths}
    unsaved = {}
    for file, shadow in shadows.items():
        with suppress(GateError):  # the file is another project's
            unsaved[(root / _in_project(root, file)).as_posix()] = Path(shadow).read_bytes()
    options = Options(paths=tuple(spelled), exact=False)
    return gate.run(
        functools.partial(_judge, spelled), project.load(root), options, unsaved=unsaved
    )


def _in_project(root: Path, path: str) -> str:
    return next(iter(project.relative_paths(root, root, [path])), ".")


def _judge(spelled: Mapping[str, str], attempt: Gate) -> Shown:
    cache = attempt.context.cache / "editor"
    context = attempt.context._replace(cache=cache, before_mypy=_turn(cache, spelled, attempt))
    # A file that the project's checks leave out gets plain mypy's answer.
    attempt = attempt._replace(
        context=context, selection=attempt.selection._replace(adds_checks=False)
    )
    baseline = gate.read_baseline(attempt.settings)
    runs = attempt.runs(attempt.plan(baseline.named_platforms))
    runs = [run for run in runs if run.failure or run.files or run.silenced]
    report = reporting.errors_only(attempt, baseline, runs, verdicts_of(attempt, baseline, runs))
    diagnostics = list(_diagnostics(report, spelled, attempt.settings.known_in_editor))
    if report.unanswered:
        return Shown(diagnostics, None)
    seen = {file for run in runs for file in run.files}
    seen.update(file for run in runs for file, why in run.silenced.items() if why != NOT_REPORTED)
    uncovered = [path for name, path in spelled.items() if not Places(seen).reaches_into(name)]
    return Shown(diagnostics, sum(map(Places(spelled).holds, seen)), uncovered)


def _turn(cache: Path, spelled: Mapping[str, str], attempt: Gate) -> Callable[[], None]:
    """Announce this run, and return a function that raises Superseded once it is stale."""
    ticket = cache / "latest" / digest(ascii(sorted(spelled)).encode())
    texts = (attempt.context.snapshot.read(name, str(attempt.settings.root)) for name in spelled)
    ours = digest(b"".join(text or b"" for text in texts)).encode()
    with suppress(OSError):
        ticket.parent.mkdir(parents=True, exist_ok=True)
        ticket.write_bytes(ours)

    def give_way() -> None:
        if read_bytes(str(ticket)) not in (ours, b"", None):
            raise Superseded

    return give_way


def _diagnostics(
    report: Report, spelled: Mapping[str, str], with_known: bool
) -> Iterator[Diagnostic]:
    def file_of(error: Error) -> str | None:
        """Spell a file as the editor did, which may be through a link."""
        name = next((name for name in spelled if is_under(error.path, name)), None)
        return name and os.path.normpath(os.path.join(spelled[name], relative(error.path, name)))

    kinds = [("error", "", (*report.blockers, *report.new))]
    kinds += [("note", "Known error: ", report.known)] if with_known else []
    found = []
    for severity, prefix, errors in kinds:
        for error in errors:
            file, subset = file_of(error), report.subset(error)
            only = f" ({subset} only)" if subset else ""
            if file:
                found.append(of_error(error, file, severity, f"{prefix}{error.message}{only}"))
    explained = {t for blocker in report.blockers if file_of(blocker) for t in blocker.targets}
    if not explained.issuperset(report.unanswered):
        places = [f"{error.path}:{error.line}: {error.message}." for error in report.blockers[:1]]
        yield of_failure(next(iter(spelled.values())), " ".join([*places, *report.failures()]))
    yield from sorted(found, key=lambda item: (item.file, item.line, item.column))
