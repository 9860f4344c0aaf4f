"""What the commands share: reading their arguments, and printing a report."""

from __future__ import annotations

import sys
from argparse import Namespace
from pathlib import Path
from typing import Callable

from pytest_mypy_gate.reports import Report, text
from pytest_mypy_gate.settings import Settings, project
from pytest_mypy_gate.util import inert
from pytest_mypy_gate.util.console import wants_colour
from pytest_mypy_gate.workflow import gate
from pytest_mypy_gate.workflow.publish import Publisher, append_step_summary
from pytest_mypy_gate.workflow.request import Request

COULD_NOT_CHECK = 2


def settings_here() -> Settings:
    return project.load(project.find_root(Path.cwd()))


def request_of(args: Namespace, settings: Settings) -> Request:
    return Request(
        args.command,
        project.relative_paths(settings.root, Path.cwd(), args.paths),
        python=args.python,
        platform=args.platform,
        base=args.base,
        baseline_at=args.baseline_at,
        allow_revealed=args.allow_revealed,
        codes=tuple(code.strip() for value in args.code or () for code in value.split(",")),
        exact=args.exact,
        use_cache=not args.no_cache,
        verbose=args.verbose,
    )


def run_and_publish(args: Namespace, command: Callable[[gate.Gate], Report]) -> int:
    return publish(args, lambda settings: gate.run(command, settings, request_of(args, settings)))


def publish(args: Namespace, work: Callable[[Settings], Report]) -> int:
    """Do the work, send its report wherever it was asked for, and return the exit status."""
    publisher = Publisher(args.format, args.report or (), Path.cwd())
    report = publisher.report_of(Path.cwd(), work)
    if report.problems and not report.results:
        sys.stderr.writelines(inert(f"mypy-gate: {problem}") + "\n" for problem in report.problems)
    elif publisher.format in (None, "text"):
        sys.stdout.write(text.render(report, wants_colour(sys.stdout)))
    sys.stdout.write(publisher.for_machines(report))
    sys.stderr.write(append_step_summary(publisher.step_summary(report)))
    return report.exit_status
