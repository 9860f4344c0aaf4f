"""The terminal: progress and notices on stderr, and streams that work in any locale."""

from __future__ import annotations

import io
import os
import sys
import threading
import time
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Iterator, Sequence, TextIO

from pytest_mypy_gate.util import inert

_LONG_SECONDS = 10  # of silence, after which the reader of a log starts to wonder


def wants_colour(stream: TextIO) -> bool:
    return _is_terminal(stream) and not os.environ.get("NO_COLOR")


def _is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


class Console:
    """Notices for everyone, and progress: a live line on a terminal, or lines in a long log."""

    def __init__(self, verbose: bool = False) -> None:
        self._verbose = verbose
        self._states: dict[str, str] = {}
        self._started = 0.0
        self._width = 0
        self._lock = threading.Lock()

    def start(self, targets: Sequence[str]) -> None:
        self._states = dict.fromkeys(targets, "waiting")
        self._started = time.monotonic()
        self._draw()

    def mark(self, target: str, state: str) -> None:
        if target in self._states:
            self._states[target] = state
            self._draw()

    def end(self, target: str, state: str) -> None:
        self.mark(target, state)
        seconds = time.monotonic() - self._started
        if seconds >= _LONG_SECONDS and not _is_terminal(sys.stderr):
            self.say(f"mypy-gate: Python {target} {state} after {seconds:.0f} s")

    def notice(self, text: str) -> None:
        self.say(inert(f"mypy-gate: {text}"))

    def detail(self, text: str) -> None:
        if self._verbose:
            self.say(inert(text))

    def finish(self) -> None:
        self._states = {}
        self._draw()

    def say(self, text: str) -> None:
        self._draw(text + "\n")

    def _draw(self, notice: str = "") -> None:
        with self._lock:
            erase = f"\r{' ' * self._width}\r" if self._width else ""
            line = "  ".join(f"{target} {state}" for target, state in self._states.items())
            line = line[:79] if _is_terminal(sys.stderr) else ""
            self._width = len(line)
            sys.stderr.write(erase + notice + line)
            sys.stderr.flush()


def restart_in_utf8_mode(module: str) -> None:
    """Start a module's `main` again under `-X utf8` if need be, to spell paths in one way."""
    if sys.getfilesystemencoding() == "utf-8":
        return
    code = f"import sys; sys.path[:] = {sys.path!a}; from {module} import main; sys.exit(main())"
    os.execv(sys.executable, [sys.executable, "-X", "utf8", "-c", code, *sys.argv[1:]])


@contextmanager
def writable() -> Iterator[None]:
    """Keep a closed, full or ASCII-only stream from ending the command in a traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Python sets a stream to None if it was closed at the start.
    stdout, stderr = sys.stdout or io.StringIO(), sys.stderr or io.StringIO()
    with redirect_stdout(stdout), redirect_stderr(stderr):
        yield
    try:
        stdout.flush()
    except OSError:  # Python would try again as it exits, and change the status
        os.dup2(os.open(os.devnull, os.O_WRONLY), stdout.fileno())
