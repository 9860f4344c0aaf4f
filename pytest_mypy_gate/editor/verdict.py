"""The gate's verdict on the files that an editor asks about.

The editor's runs have a cache of their own. It starts from that of `mypy-gate check` and never
writes there, so unsaved text leaves no trace, and neither has to wait for the other.
"""

from __future__ import annotations

import functools
import os
from contextlib import suppress
from pathlib import Path
from typing import Callable, Iterator, Mapping, NamedTuple, Sequence

from pytest_mypy_gate.cache.inputs import digest
from pytest_mypy_gate.cache.snapshot import read_bytes
from pytest_mypy_gate.checking import typed_paths
from pytest_mypy_gate.checking.survey import survey
from pytest_mypy_gate.common.runs import NOT_REPORTED
from pytest_mypy_gate.editor.diagnostics import Diagnostic, of_error, of_failure
from pytest_mypy_gate.matching.merge import Error
from pytest_mypy_gate.reports import Report
from pytest_mypy_gate.settings import project
from pytest_mypy_gate.util.paths import Places, is_under, relative
from pytest_mypy_gate.workflow import gate, recorded, reporting
from pytest_mypy_gate.workflow.judgement import judgement
from pytest_mypy_gate.workflow.request import Request
from pytest_mypy_gate.workflow.selection import Selection


class Superseded(Exception):
    """A later run is checking other text of the same files."""


class Shown(NamedTuple):
    diagnostics: list[Diagnostic]
    files: int | None  # how many were checked; None if checking was prevented
    uncovered: Sequence[str] = ()  # the paths that no check reports on


def of_paths(root: Path, paths: Sequence[str], shadows: Mapping[str, str]) -> Shown:
    """Judge some files or folders of a project. All paths are absolute."""
    spelled = {_in_project(root, path): path for path in paths}
    unsaved = {
        (root / _in_project(root, file)).as_posix(): Path(shadow).read_bytes()
        for file, shadow in shadows.items()
        if root in Path(file).resolve().parents
    }
    request = Request(paths=tuple(spelled), exact=False)
    return gate.run(
        functools.partial(_judge, spelled), project.load(root), request, unsaved=unsaved
    )


def _in_project(root: Path, path: str) -> str:
    return next(iter(project.relative_paths(root, root, [path])), ".")


def _judge(spelled: Mapping[str, str], attempt: gate.Gate) -> Shown:
    settings, shared = attempt.settings, attempt.context
    own_cache = shared.cache / "editor"
    context = shared._replace(
        cache=own_cache, borrows_from=shared.cache, before_mypy=_turn(own_cache, spelled, attempt)
    )
    baseline = recorded.read_resolved(settings)
    plan = typed_paths.needed(list(spelled), attempt.plan(baseline.named_platforms), settings)
    found = survey(settings, {target: checks for target, checks in plan.items() if checks}, context)
    silenced = (f for run in found.runs for f, why in run.silenced.items() if why != NOT_REPORTED)
    seen = {*found.sources.files, *silenced}
    # The entries of checks that did not run take no part.
    found = found._replace(covers=lambda file: file in seen or not (settings.root / file).exists())
    judged = judgement(settings, baseline, found, Selection(frozenset(spelled)))
    report = reporting.verdict_only(attempt, judged)
    diagnostics = list(_diagnostics(report, spelled, settings.known_in_editor))
    if found.blockers:
        return Shown(diagnostics, None)
    uncovered = [path for name, path in spelled.items() if not Places(seen).reaches_into(name)]
    return Shown(diagnostics, sum(map(Places(spelled).holds, seen)), uncovered)


def _turn(cache: Path, spelled: Mapping[str, str], attempt: gate.Gate) -> Callable[[], None]:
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
