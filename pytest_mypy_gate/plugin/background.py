"""The gate's own process, which works beside the tests and leaves its result in a mailbox."""

from __future__ import annotations

import os
import shutil
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from pytest_mypy_gate.cache.snapshot import SourcesChanged
from pytest_mypy_gate.commands.check import check
from pytest_mypy_gate.commands.prune import prune
from pytest_mypy_gate.commands.update import update
from pytest_mypy_gate.plugin import file_times
from pytest_mypy_gate.plugin.mailbox import POLL_SECONDS, Mailbox, Order, Rendered
from pytest_mypy_gate.reports import Report, text
from pytest_mypy_gate.settings import Settings, project
from pytest_mypy_gate.util import GateError, inert
from pytest_mypy_gate.util.processes import terminate_like_interrupt
from pytest_mypy_gate.workflow import gate
from pytest_mypy_gate.workflow.publish import Publisher

_COMMANDS = {"check": check, "update": update, "prune": prune}
_NICENESS = 10  # as `nice` does: about a tenth of a core that the tests also want


def main(folder: str) -> None:
    mailbox = Mailbox(Path(folder))
    try:
        with terminate_like_interrupt():
            threading.Thread(target=_end_with_the_session, daemon=True).start()
            mailbox.put_result(_result(mailbox.order(), mailbox))
            # Where pytest is a container's first process, it has adopted this one. So this must
            # not end while a test may be waiting for a child.
            while not mailbox.wanted.exists():
                time.sleep(POLL_SECONDS)
    except KeyboardInterrupt:
        shutil.rmtree(folder, ignore_errors=True)  # a session that was killed cannot
    sys.stderr.flush()
    os._exit(0)  # the session would wait while Python frees a large report


def _end_with_the_session() -> None:
    os.read(sys.stdin.fileno(), 1)  # a byte if the session says stop, none if it is gone
    signal.raise_signal(signal.SIGTERM)


def _result(order: Order, mailbox: Mailbox) -> Rendered:
    if order.file_times is not None and sys.platform != "win32":
        with suppress(OSError):
            os.nice(_NICENESS)
    publisher = Publisher(order.format, order.reports, order.folder)
    try:
        report = publisher.report_of(order.root, lambda settings: _report(settings, order, mailbox))
    except GateError as error:  # a report file could not be written
        report = Report(problems=(str(error),))
    return Rendered(
        passed=report.status == "passed",
        summary=inert(report.summary()),
        text=text.render(report),
        coloured=text.render(report, colour=True),
        for_machines=publisher.for_machines(report),
        step_summary=publisher.step_summary(report),
    )


def _report(settings: Settings, order: Order, mailbox: Mailbox) -> Report:
    paths = project.relative_paths(settings.root, order.folder, order.request.paths)
    request = order.request._replace(paths=paths)
    if order.file_times is None:
        return gate.run(_COMMANDS[request.command], settings, request)
    with suppress(OSError, SourcesChanged):  # a test may have deleted the cache, or written code
        report = gate.run(_COMMANDS[request.command], settings, request)
        if not _may_be_disturbed(report, order.file_times, order.root):
            return report
    while not mailbox.wanted.exists():
        time.sleep(POLL_SECONDS)
    report = gate.run(_COMMANDS[request.command], settings, request)
    return _without_files(report, file_times.take(order.root).keys() - order.file_times.keys())


def _may_be_disturbed(report: Report, before: file_times.FileTimes, root: Path) -> bool:
    """Tell whether a test may have changed the verdict.

    A file that came and went is in neither listing, but may have stopped mypy or be blamed.
    """
    return (
        file_times.take(root) != before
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
    return report._replace(new=new, warnings=(*report.warnings, note))
