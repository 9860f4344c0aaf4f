"""`update`: record today's errors in the baseline."""

from __future__ import annotations

from argparse import Namespace

from pytest_mypy_gate.commands import shell
from pytest_mypy_gate.reports import Report
from pytest_mypy_gate.util import count
from pytest_mypy_gate.workflow import recording, revisions
from pytest_mypy_gate.workflow.gate import Gate


def main(args: Namespace) -> int:
    return shell.run_and_publish(args, update)


def update(gate: Gate) -> Report:
    request = gate.request
    has_every_target = request.python is None and request.platform is None
    report = recording.record(
        gate, lambda judged: revisions.updated(judged, has_every_target, request.codes)
    )
    if report.change is None or not report.new:
        return report
    # Only `update PATH:LINE` and `--code` leave errors, and they do not judge the others.
    where = "of other codes" if request.codes else "on other lines"
    left = f"Not accepted: {count(len(report.new), 'new error')} {where}."
    return report._replace(new=(), advice=(left,))
