"""Making a command's paths and output work in any locale, and on any stream."""

from __future__ import annotations

import io
import os
import sys
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Iterator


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
