"""`stats`: count the baseline's errors, today and at each commit that changed it."""

from __future__ import annotations

import sys
from argparse import Namespace
from pathlib import Path
from typing import Sequence

from pytest_mypy_gate.baseline import store
from pytest_mypy_gate.commands import shell
from pytest_mypy_gate.gate.causes import Cause
from pytest_mypy_gate.reports import stats, stats_page
from pytest_mypy_gate.reports.stats import Debt, Point, measure
from pytest_mypy_gate.settings import Settings
from pytest_mypy_gate.util import GateError, git
from pytest_mypy_gate.util.console import Console
from pytest_mypy_gate.util.files import decode
from pytest_mypy_gate.workflow import gate, recorded
from pytest_mypy_gate.workflow.causes import trace
from pytest_mypy_gate.workflow.request import Request

_MOST_CAUSES = 10


def main(args: Namespace) -> int:
    settings = shell.settings_here()
    if not (settings.root / settings.baseline).exists():
        Console().notice(f"there is no {settings.baseline}. `mypy-gate init` records one.")
    counted = debt(settings, args.history or bool(args.html and git.top(settings.root)))
    if args.html:
        page = stats_page.render(counted, settings.root.name, _causes(settings, counted))
        Path(args.html).parent.mkdir(parents=True, exist_ok=True)
        Path(args.html).write_text(page, "utf-8")
    sys.stdout.write(stats.as_json(counted) if args.format == "json" else stats.as_text(counted))
    return 0


def _causes(settings: Settings, counted: Debt) -> Sequence[Cause]:
    """Return the top causes. The rest of the page needs no mypy, so it can do without them."""
    try:
        return (
            gate.run(trace, settings, Request("causes")).causes[:_MOST_CAUSES]
            if counted.total
            else ()
        )
    except GateError as error:
        Console().notice(f"the page has no causes: {error}")
        return ()


def debt(settings: Settings, with_history: bool) -> Debt:
    now = measure(recorded.read_resolved(settings))
    if not with_history:
        return now
    if git.top(settings.root) is None:
        raise GateError(f"--history needs a git repository, and {settings.root} is not in one.")
    if git.commit_of(settings.root, "HEAD") is None:
        return now
    points, unreadable = [], []
    for commit, date, data in git.file_history(settings.root, settings.baseline):
        try:
            earlier = store.parse(decode(data, commit), commit)
        except GateError:
            unreadable.append(commit)
        else:
            points.append(Point(commit, date, measure(earlier).total))
    return now._replace(history=tuple(points), unreadable=tuple(unreadable))
