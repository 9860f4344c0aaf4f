"""`combine`: one verdict from the JSON reports of a CI matrix."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path
from typing import Sequence

from pytest_mypy_gate.commands import shell
from pytest_mypy_gate.reports import Report, json_report
from pytest_mypy_gate.reports.combine import combine
from pytest_mypy_gate.settings import Settings
from pytest_mypy_gate.settings.checks import plan
from pytest_mypy_gate.util import GateError, targets
from pytest_mypy_gate.util.files import read_text
from pytest_mypy_gate.workflow import recorded, reporting


def main(args: Namespace) -> int:
    return shell.publish(
        args, lambda settings: combine_files(settings, args.files, args.python, args.platform)
    )


def combine_files(
    settings: Settings, files: Sequence[str], python: str | None, platform: str | None
) -> Report:
    """Combine the reports. An unreadable file makes the result incomplete."""
    usual = settings.platforms or recorded.platforms(settings)
    assumed = recorded.assumed_platform(usual)
    reports, problems = {}, []
    for file in files:
        try:
            reports[file] = json_report.parse(read_text(Path(file)), file, assumed)
        except GateError as error:
            problems.append(str(error))
    # Where nothing names a platform, each job took its host's, which need not be this one.
    reported = targets.platforms_of(t for report in reports.values() for t in report.targets)
    expected = plan(settings, python, platform, usual or reported)
    return combine(reports, expected, reporting.blank(settings)._replace(problems=tuple(problems)))
