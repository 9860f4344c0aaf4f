"""What the gate shows on stderr while it works."""

from __future__ import annotations

import os
import sys
import threading
from typing import Callable, Sequence, TextIO


def wants_colour(stream: TextIO) -> bool:
    return _is_terminal(stream) and not os.environ.get("NO_COLOR")


def _is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


class Console:
    """Notices for everyone, and a live line of per-target progress on a terminal.

    `abandoned` is polled during a run, and tells that nobody waits for the answer any more.
    """

    def __init__(
        self, abandoned: Callable[[], bool] = lambda: False, verbose: bool = False
    ) -> None:
        self.abandoned = abandoned
        self.verbose = verbose
        self._states: dict[str, str] = {}
        self._width = 0
        self._lock = threading.Lock()

    def start(self, versions: Sequence[str]) -> None:
        self._states = dict.fromkeys(versions, "waiting")
        self._draw()

    def mark(self, version: str, state: str) -> None:
        if version in self._states:
            self._states[version] = state
            self._draw()

    def finish(self) -> None:
        self._states = {}
        self._draw()

    def say(self, text: str) -> None:
        self._draw(text + "\n")

    def _draw(self, notice: str = "") -> None:
        with self._lock:
            erase = f"\r{' ' * self._width}\r" if self._width else ""
            line = "  ".join(f"{version} {state}" for version, state in self._states.items())
            line = line[:79] if _is_terminal(sys.stderr) else ""
            self._width = len(line)
            sys.stderr.write(erase + notice + line)
            sys.stderr.flush()
