"""`stats`: count the baseline's errors, today and at each commit that changed it."""

from __future__ import annotations

from dataclasses import replace

from pytest_mypy_gate import git
from pytest_mypy_gate.baseline import format
from pytest_mypy_gate.errors import GateError
from pytest_mypy_gate.files import decode
from pytest_mypy_gate.reports.stats import Debt, Point, measure
from pytest_mypy_gate.settings.model import Settings
from pytest_mypy_gate.workflow import recorded


def debt(settings: Settings, with_history: bool) -> Debt:
    now = measure(recorded.read_resolved(settings))
    if not with_history:
        return now
    if git.top(settings.root) is None:
        raise GateError(f"--history needs a git repository, and {settings.root} is not in one.")
    if git.head(settings.root) is None:
        return now
    points, unreadable = [], []
    for commit, date, data in git.file_history(settings.root, settings.baseline):
        try:
            then = format.parse(decode(data, commit), commit)
        except GateError:
            unreadable.append(commit)
        else:
            points.append(Point(commit, date, measure(then).total))
    return replace(now, history=tuple(points), unreadable=tuple(unreadable))
