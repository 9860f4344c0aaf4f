"""The `mypy-gate` command."""

from __future__ import annotations

import atexit
import gc
import importlib
import io
import keyword
import os
import signal
import sys
from argparse import Namespace
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Iterator, Sequence

from pytest_mypy_gate import arguments
from pytest_mypy_gate.common.errors import GateError
from pytest_mypy_gate.common.prose import inert
from pytest_mypy_gate.system.signals import Terminated, terminate_like_interrupt

_COULD_NOT_CHECK = 2
_KILLED_BY = 128  # plus the signal's number, as in a shell


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None and sys.getfilesystemencoding() != "utf-8":
        _restart_in_utf8_mode()
    atexit.register(gc.freeze)  # Python's last search for garbage is a twentieth of a cached run
    with _writable_streams():
        args = arguments.parser().parse_args(argv)
        try:
            with terminate_like_interrupt():
                status = _run(args)
                sys.stdout.flush()
                return status
        except KeyboardInterrupt as stop:
            print("mypy-gate: interrupted, so there is no verdict", file=sys.stderr)
            return _KILLED_BY + (signal.SIGTERM if isinstance(stop, Terminated) else signal.SIGINT)
        except BrokenPipeError:  # as in `mypy-gate list | head`
            pass
        except (GateError, OSError) as error:
            print(inert(f"mypy-gate: {error}"), file=sys.stderr)
        except Exception:  # Python's own status would be 1, which means new errors
            sys.excepthook(*sys.exc_info())
        return _COULD_NOT_CHECK


def _run(args: Namespace) -> int:
    """Import the one command that is needed, and run it. `import` is in commands/import_.py."""
    name = f"{args.command}_" if keyword.iskeyword(args.command) else args.command
    status: int = importlib.import_module(f"pytest_mypy_gate.commands.{name}").main(args)
    return status


def _restart_in_utf8_mode() -> None:
    """Start again as `python -X utf8`, so that paths are spelled alike in every locale."""
    code = f"import sys; sys.path[:] = {sys.path!a}; from {__name__} import main; sys.exit(main())"
    os.execv(sys.executable, [sys.executable, "-X", "utf8", "-c", code, *sys.argv[1:]])


@contextmanager
def _writable_streams() -> Iterator[None]:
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
