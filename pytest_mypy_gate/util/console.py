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
_ANSI_CODES = 4  # ENABLE_VIRTUAL_TERMINAL_PROCESSING


def wants_colour(stream: TextIO) -> bool:
    if not _is_terminal(stream) or os.environ.get("NO_COLOR"):
        return False
    if sys.platform == "win32":  # its console shows the codes as text until they are enabled
        import ctypes
        import msvcrt

        handle, mode = ctypes.c_void_p(msvcrt.get_osfhandle(stream.fileno())), ctypes.c_ulong()
        ctypes.windll.kernel32.GetConsoleMode(handle, ctypes.byref(mode))
        return bool(ctypes.windll.kernel32.SetConsoleMode(handle, mode.value | _ANSI_CODES))
    return True


def _is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def notice(text: str) -> None:
    print(inert(f"mypy-gate: {text}"), file=sys.stderr)


def after_a_long_wait(started: float, hint: str) -> None:
    if _is_terminal(sys.stderr) and time.monotonic() - started > _LONG_SECONDS:
        sys.stdout.flush()
        notice(hint)


class Console:
    """Notices for everyone, and progress: a live line on a terminal, or lines in a long log."""

    def __init__(self, verbose: bool = False) -> None:
        self.is_verbose = verbose
        self._states: dict[str, str] = {}
        self._started, self._width = 0.0, 0
        self._has_previewed = self._has_run_mypy = False
        self._lock = threading.Lock()

    def start(self, targets: Sequence[str]) -> None:
        """Show the progress of these targets, or of none."""
        self._states = dict.fromkeys(targets, "waiting")
        self._started = time.monotonic()
        self._draw()

    def mark(self, target: str, state: str) -> None:
        if target in self._states:
            self._states[target] = state
            self._has_run_mypy |= state == "running"
            self._draw()

    def end(self, target: str, state: str) -> None:
        self.mark(target, state)
        seconds = time.monotonic() - self._started
        if seconds >= _LONG_SECONDS and not _is_terminal(sys.stderr):
            self.say(f"mypy-gate: Python {target} {state} after {seconds:.0f} s")

    def wants_preview(self) -> bool:
        """Tell, at most once, that someone at a terminal is waiting for further targets."""
        others = {"running", "waiting"}.intersection(self._states.values())
        if self._has_previewed or not (others and self._has_run_mypy):
            return False
        self._has_previewed = True
        return _is_terminal(sys.stderr)

    def say(self, text: str) -> None:
        if text:
            self._draw(text + "\n")

    def _draw(self, notice: str = "") -> None:
        with self._lock:
            erase = f"\r{' ' * self._width}\r" if self._width else ""
            line = "  ".join(f"{target} {state}" for target, state in self._states.items())
            line = line[:79] if _is_terminal(sys.stderr) else ""
            self._width = len(line)
            sys.stderr.write(erase + notice + line)
            sys.stderr.flush()


@contextmanager
def utf8_streams(restart: str | None) -> Iterator[None]:
    """Write UTF-8, and keep a closed or full stream from ending the command in a traceback.

    To spell paths in one way, the `main` of the module `restart` starts again under `-X utf8`.
    """
    if restart and sys.getfilesystemencoding() != "utf-8":
        code = f"import sys; sys.path[:] = {sys.path!a}; import {restart} as m; sys.exit(m.main())"
        os.execv(sys.executable, [sys.executable, "-X", "utf8", "-c", code, *sys.argv[1:]])
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Python sets a stream to None if it was closed at the start.
    stdout, stderr = sys.stdout or io.StringIO(), sys.stderr or io.StringIO()
    with redirect_stdout(stdout), redirect_stderr(stderr):
        yield
    try:
        stdout.flush()
    except OSError:  # Python would try again as it exits, and change the status
        os.dup2(os.open(os.devnull, os.O_WRONLY), stdout.fileno())
