"""The commands that do not check the project: prepare, combine and stats."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Iterator, Sequence

from pytest_mypy_gate import git
from pytest_mypy_gate.baseline import format, store
from pytest_mypy_gate.checking import checkers, provision
from pytest_mypy_gate.checking.processes import Supervisor
from pytest_mypy_gate.console import Console
from pytest_mypy_gate.errors import GateError
from pytest_mypy_gate.files import read_text
from pytest_mypy_gate.reports import json_report
from pytest_mypy_gate.reports.combine import combine
from pytest_mypy_gate.reports.model import Report
from pytest_mypy_gate.reports.stats import Debt, Point, measure
from pytest_mypy_gate.settings.model import Settings
from pytest_mypy_gate.workflow.gate import blank_report, targets_of


def prepare(settings: Settings, python: str | None, console: Console) -> Iterator[str]:
    for version in targets_of(settings, python):
        checker = checkers.choose(version, settings.provision)
        provision.ensure(checker, Supervisor(), console.say)
        yield f"Python {version}: mypy {checker.release} ({checker.home or 'installed'})"


def combine_files(settings: Settings, python: str | None, files: Sequence[str]) -> Report:
    """An unreadable file makes the result incomplete, and the others still have their say."""
    reports, problems = {}, []
    for file in files:
        try:
            reports[file] = json_report.parse(read_text(Path(file)), file)
        except GateError as error:
            problems.append(str(error))
    blank = replace(blank_report(settings), problems=tuple(problems))
    return combine(reports, targets_of(settings, python), blank)


def debt(settings: Settings, with_history: bool) -> Debt:
    baseline = store.read(settings.root / settings.baseline)
    if baseline.conflicted:
        raise GateError(f"{settings.baseline} has merge conflict markers. Run `mypy-gate prune`.")
    now = measure(baseline)
    if not with_history:
        return now
    if git.top(settings.root) is None:
        raise GateError(f"--history needs a git repository, and {settings.root} is not in one.")
    points, skipped = [], []
    versions = git.file_history(settings.root, settings.baseline) if git.head(settings.root) else ()
    for commit, date, data in versions:
        try:
            then = format.parse(data.decode("utf-8-sig"), commit)
        except (GateError, UnicodeDecodeError):
            skipped.append(commit)
        else:
            points.append(Point(commit, date, measure(then).total))
    return replace(now, history=tuple(points), unreadable=tuple(skipped))
