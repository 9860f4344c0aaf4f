"""The gate's own process, which works beside the tests and leaves its outcome in a mailbox."""

from __future__ import annotations

import os
import shutil
import signal
import sys
import threading
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pytest_mypy_gate.checking.processes import terminate_like_interrupt
from pytest_mypy_gate.errors import GateError
from pytest_mypy_gate.plugin import snapshot
from pytest_mypy_gate.plugin.mailbox import POLL_SECONDS, Job, Mailbox, Outcome
from pytest_mypy_gate.publish import Publisher
from pytest_mypy_gate.reports import text
from pytest_mypy_gate.reports.escape import inert
from pytest_mypy_gate.reports.model import Report
from pytest_mypy_gate.settings import project
from pytest_mypy_gate.settings.model import Settings
from pytest_mypy_gate.workflow import gate

_NICENESS = 10  # as `nice` does: about a tenth of a core that the tests also want


def main(folder: str) -> None:
    mailbox = Mailbox(Path(folder))
    try:
        with terminate_like_interrupt():
            threading.Thread(target=_end_with_the_session, daemon=True).start()
            mailbox.put_outcome(_outcome(mailbox.job(), mailbox))
    except KeyboardInterrupt:
        shutil.rmtree(folder, ignore_errors=True)  # a session that was killed cannot
    sys.stderr.flush()
    os._exit(0)  # the session would wait while Python frees a large report


def _end_with_the_session() -> None:
    os.read(sys.stdin.fileno(), 1)  # a byte if the session says stop, none if it is gone
    signal.raise_signal(signal.SIGTERM)


def _outcome(job: Job, mailbox: Mailbox) -> Outcome:
    if job.snapshot is not None and sys.platform != "win32":
        with suppress(OSError):
            os.nice(_NICENESS)
    publisher = Publisher(job.format, job.reports, job.folder)
    try:
        report = publisher.report_of(job.root, lambda settings: _report(settings, job, mailbox))
    except GateError as error:  # a report file could not be written
        report = Report(problems=(str(error),))
    return Outcome(
        passed=report.status == "passed",
        summary=inert(report.summary()),
        text=text.render(report),
        coloured=text.render(report, colour=True),
        for_machines=publisher.for_machines(report),
        step_summary=publisher.step_summary(report),
    )


def _report(settings: Settings, job: Job, mailbox: Mailbox) -> Report:
    paths = project.relative_paths(settings.root, job.folder, job.request.paths)
    request = replace(job.request, paths=paths)
    if job.snapshot is None:
        return gate.run(settings, request)
    with suppress(OSError):  # a test may have deleted the cache
        report = gate.run(settings, request)
        if not _may_be_disturbed(report, job.snapshot, job.root):
            return report
    while not mailbox.wanted.exists():
        time.sleep(POLL_SECONDS)
    report = gate.run(settings, request)
    return _without_files(report, snapshot.take(job.root).keys() - job.snapshot.keys())


def _may_be_disturbed(report: Report, before: snapshot.Snapshot, root: Path) -> bool:
    """A file that came and went is in neither snapshot, but may have stopped mypy or be blamed."""
    return (
        snapshot.take(root) != before
        or any(result.cause for result in report.results)
        or any(not (root / error.path).exists() for error in report.new)
    )


def _without_files(report: Report, written: set[str]) -> Report:
    """Leave out what the tests wrote, or the verdict would depend on who was faster."""
    left_out = sorted(written & {error.path for error in report.new})
    if not left_out:
        return report
    note = f"Not judged, since the session began without them: {', '.join(left_out)}."
    new = tuple(error for error in report.new if error.path not in written)
    return replace(report, new=new, warnings=(*report.warnings, note))
