"""Starting, awaiting and stopping the gate's process."""

from __future__ import annotations

import os
import shutil
import signal
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, Popen  # bound now, since a test may replace them
from time import monotonic, sleep

from pytest_mypy_gate.plugin.mailbox import POLL_SECONDS, Mailbox, Order, Rendered
from pytest_mypy_gate.util.processes import child_environment, own_process_group

# The process forks, so that it is no child of pytest's for a test's os.wait() to find.
# The working folder leaves sys.path, where a module of the user's could hide one that we need.
_PROGRAM = """\
import os, sys
if hasattr(os, "fork") and os.fork():
    os._exit(0)
sys.path[:] = [*filter(None, sys.path), sys.argv[1]]
from pytest_mypy_gate.plugin.background import main
main(sys.argv[2])
"""
_PACKAGE_PARENT = str(Path(__file__).parents[2])
_SECONDS_TO_CLEAN_UP = 2  # GitHub kills a cancelled order 2.5 s after its last signal


class GateProcess:
    """The gate's process. However late it starts, it gets the variables that are set now."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._environment = child_environment()
        self.mailbox = Mailbox(Path(tempfile.mkdtemp(prefix="mypy-gate-")))
        self._process: Popen[bytes] | None = None

    @property
    def was_started(self) -> bool:
        return self._process is not None

    def is_running(self) -> bool:
        process = self._process
        if process is None or process.stdout is None or process.stdout.closed:
            return False
        if sys.platform == "win32":
            return process.poll() is None
        try:
            return os.read(process.stdout.fileno(), 2**16) != b""  # its stdout closes as it ends
        except BlockingIOError:
            return True

    def start(self, order: Order) -> None:
        self.mailbox.put_order(order)
        command = [sys.executable, "-X", "utf8", "-c", _PROGRAM]  # whatever the locale
        with self.mailbox.log.open("wb") as log:
            self._process = process = Popen(
                [*command, _PACKAGE_PARENT, str(self.mailbox.folder)],
                bufsize=0,
                cwd=self._folder,
                env=self._environment,
                stdin=PIPE,
                stdout=PIPE,
                stderr=None if order.file_times is None else log,  # with no tests, progress is live
                **own_process_group(),  # out of reach of signals that tests send to their group
            )
        if sys.platform != "win32" and process.stdout is not None:
            process.wait()  # for the parent of the fork
            os.set_blocking(process.stdout.fileno(), False)

    def result(self) -> Rendered:
        return self.mailbox.wait(self.is_running)

    def announce_end(self) -> None:
        """Wait for the process, and then leave word for those who cannot watch it."""
        with suppress(OSError, ValueError):  # the session may close the pipe meanwhile
            while self.is_running():
                sleep(POLL_SECONDS)
            self.mailbox.ended.touch()

    def stop(self) -> None:
        process = self._process
        if process and process.stdin and process.stdout and not process.stdin.closed:
            # Closing is not enough, since a process that a test forked holds the pipe too.
            with suppress(OSError), process.stdin:
                process.stdin.write(b"\n")
            deadline = monotonic() + _SECONDS_TO_CLEAN_UP
            while self.is_running() and monotonic() < deadline:
                sleep(POLL_SECONDS)
            if sys.platform == "win32":
                process.kill()
            elif self.is_running():
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)
            process.stdout.close()
        shutil.rmtree(self.mailbox.folder, ignore_errors=True)
