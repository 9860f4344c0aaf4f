"""`list`: show the known errors at their current lines."""

from __future__ import annotations

import sys
from argparse import Namespace

from pytest_mypy_gate.commands import shell
from pytest_mypy_gate.commands.check import against_baseline
from pytest_mypy_gate.reports import Report, json_report, text
from pytest_mypy_gate.settings import Settings
from pytest_mypy_gate.util import GateError, count, inert
from pytest_mypy_gate.workflow import gate, reporting
from pytest_mypy_gate.workflow.causes import trace
from pytest_mypy_gate.workflow.request import Request


def main(args: Namespace) -> int:
    settings = shell.settings_here()
    request = shell.request_of(args, settings)
    report = (
        _of_cause(args.cause, settings, request)
        if args.cause
        else gate.run(_report, settings, request)
    )
    if report.unanswered:
        sys.stderr.write(text.render(report))
        return shell.COULD_NOT_CHECK
    errors = [error for error in report.known if not request.codes or error.code in request.codes]
    if args.format == "json":
        sys.stdout.write(json_report.render_list(errors, report.unchecked))
        return 0
    for error in errors:
        subset = report.subset(error)
        only = f"  ({subset} only)" if subset else ""
        print(inert(text.one_line(error) + only))
    sys.stdout.flush()  # so that a log has the count last
    for line in (*report.omissions(), count(len(errors), "known error")):
        print(inert(line), file=sys.stderr)
    return 0


def _report(attempt: gate.Gate) -> Report:
    return reporting.report(attempt, against_baseline(attempt))


def _of_cause(id: str, settings: Settings, request: Request) -> Report:
    causes = [cause for cause in gate.run(trace, settings, request).causes if cause.id == id]
    if not causes:
        raise GateError(f"there is no cause {id!r}, or no longer. `mypy-gate causes` lists them.")
    return Report(known=tuple(error for cause in causes for error in cause.errors))
