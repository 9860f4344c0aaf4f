"""Starting, awaiting and stopping the gate's process."""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen  # bound now, since a test may replace them
from time import monotonic, sleep

from pytest_mypy_gate.checking.processes import own_process_group
from pytest_mypy_gate.plugin.mailbox import POLL_SECONDS, Job, Mailbox, Outcome

# The working folder leaves sys.path, where a module of the user's could hide one that we need.
_PROGRAM = """\
import sys
sys.path[:] = [*filter(None, sys.path), sys.argv[1]]
from pytest_mypy_gate.plugin.background import main
main(sys.argv[2])
"""
_PACKAGE_PARENT = str(Path(__file__).parents[2])
# These would have coverage.py trace mypy, slowly, into the tests' figures.
_COVERAGE_VARIABLES = ("COV_CORE_", "COVERAGE_PROCESS_")
_SECONDS_TO_CLEAN_UP = 2  # GitHub kills a cancelled job 2.5 s after its last signal


class GateProcess:
    """It gets the environment as it is when this object is made, however late it starts."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(_COVERAGE_VARIABLES)
        }
        self.mailbox = Mailbox(Path(tempfile.mkdtemp(prefix="mypy-gate-")))
        self._process: Popen[bytes] | None = None

    @property
    def was_started(self) -> bool:
        return self._process is not None

    def is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def start(self, job: Job) -> None:
        self.mailbox.put_job(job)
        command = [sys.executable, "-X", "utf8", "-c", _PROGRAM]  # whatever the locale
        with self.mailbox.log.open("wb") as log:
            self._process = Popen(
                [*command, _PACKAGE_PARENT, str(self.mailbox.folder)],
                bufsize=0,
                cwd=self._folder,
                env=self._environment,
                stdin=PIPE,
                stdout=DEVNULL,
                stderr=None if job.snapshot is None else log,  # with no tests, progress is live
                **own_process_group(),  # out of reach of signals that tests send to their group
            )

    def outcome(self) -> Outcome:
        return self.mailbox.wait(self.is_running)

    def announce_end(self) -> None:
        """Wait for the process, and then leave word for those who cannot watch it."""
        if self._process is not None:
            self._process.wait()
        with suppress(OSError):
            self.mailbox.ended.touch()

    def stop(self) -> None:
        process = self._process
        if process is not None and process.stdin is not None and not process.stdin.closed:
            # Closing is not enough, since a process that a test forked holds the pipe too.
            with suppress(OSError), process.stdin:
                process.stdin.write(b"\n")
            deadline = monotonic() + _SECONDS_TO_CLEAN_UP
            while self.is_running() and monotonic() < deadline:
                sleep(POLL_SECONDS)
            process.kill()
            process.wait()
        shutil.rmtree(self.mailbox.folder, ignore_errors=True)
