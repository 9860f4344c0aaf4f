"""Telling an xdist worker at once that its controller was interrupted or killed.

xdist leaves a busy worker running for many seconds. So the controller holds a lock while it
wants an answer, and a worker that can take the lock stops its mypy processes.
"""

from __future__ import annotations

import os
import shutil
import tempfile
from typing import Callable

import filelock

KEY = "mypy_gate_lifeline"


class Lifeline:
    def __init__(self) -> None:
        self._folder = tempfile.mkdtemp(prefix="mypy-gate-")
        self.path = os.path.join(self._folder, "lifeline")
        self._lock = filelock.FileLock(self.path)
        self._lock.acquire()

    def cut(self) -> None:
        self._lock.release(force=True)

    def remove(self) -> None:
        self.cut()
        shutil.rmtree(self._folder, ignore_errors=True)


def watcher(path: str | None) -> Callable[[], bool]:
    """Return a test for a cut lifeline. A worker on another machine cannot see it."""
    if path is None or not os.path.isdir(os.path.dirname(path)):
        return lambda: False

    def is_cut() -> bool:
        try:
            with filelock.FileLock(path, timeout=0):
                return True
        except filelock.Timeout:
            return False

    return is_cut
