"""Child processes and lock waits, which all end as soon as the gate is cancelled."""

from __future__ import annotations

import math
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Iterator, Mapping

_POLL_SECONDS = 0.005


def child_environment() -> dict[str, str]:
    """Return our variables, less those that would have coverage.py trace mypy, slowly."""
    return {k: v for k, v in os.environ.items() if not k.startswith(("COV_CORE_", "COVERAGE_"))}


def own_process_group() -> dict[str, Any]:
    """Return Popen's options for a new group, which can be killed as a whole."""
    if sys.platform == "win32":
        return {}
    return {"process_group": 0} if sys.version_info >= (3, 11) else {"preexec_fn": os.setpgrp}


class Supervisor:
    """Shared by the threads of one gate run; `cancel` makes each of them give up."""

    def __init__(self) -> None:
        self._cancelled = threading.Event()

    def cancel(self) -> None:
        self._cancelled.set()

    def _stop_if_cancelled(self) -> None:
        if self._cancelled.is_set():
            raise KeyboardInterrupt

    def run(
        self, command: list[str], cwd: Path, env: Mapping[str, str], log: IO[bytes], timeout: float
    ) -> int | None:
        """Return the exit status, or None after a timeout. All output goes to `log`."""
        self._stop_if_cancelled()
        deadline = time.monotonic() + timeout
        # Nothing is written to stdin: the launcher watches it to learn that we were killed.
        options = {"stdin": subprocess.PIPE, "stdout": log, "stderr": log, **own_process_group()}
        with subprocess.Popen(command, cwd=cwd, env=env, **options) as process:
            try:
                while process.poll() is None and time.monotonic() < deadline:
                    self._cancelled.wait(_POLL_SECONDS)
                    self._stop_if_cancelled()
                return process.poll()
            finally:
                if sys.platform != "win32":
                    with suppress(OSError):
                        os.killpg(process.pid, signal.SIGKILL)
                process.kill()

    @contextmanager
    def locked(self, path: Path) -> Iterator[None]:
        import filelock  # slow to import, and a fully cached check takes no lock

        lock = filelock.FileLock(path)
        while not lock.is_locked:
            self._stop_if_cancelled()
            with suppress(filelock.Timeout):
                lock.acquire(timeout=0.1)
        try:
            yield
        finally:
            lock.release()


def usable_cores(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """Count the cores that this process may use, which a container limits in two ways."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):
            quota, period = map(int, " ".join((cgroup / n).read_text() for n in names).split())
            if quota > 0:
                cores = min(cores, math.ceil(quota / period))
    return cores


class Terminated(KeyboardInterrupt):
    """SIGTERM arrived. It unwinds like Ctrl-C, so that the same clean-up runs."""


@contextmanager
def terminate_like_interrupt() -> Iterator[None]:
    def handle(number: int, frame: object) -> None:
        raise Terminated

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGTERM, handle)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
