"""The `mypy-gate` command."""

from __future__ import annotations

import atexit
import gc
import importlib
import keyword
import signal
import sys
from argparse import Namespace
from typing import Sequence

from pytest_mypy_gate import arguments
from pytest_mypy_gate.util import GateError, inert
from pytest_mypy_gate.util.console import restart_in_utf8_mode, writable
from pytest_mypy_gate.util.processes import Terminated, terminate_like_interrupt

_COULD_NOT_CHECK = 2
_KILLED_BY = 128  # plus the signal's number, as in a shell


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        restart_in_utf8_mode(__name__)
    atexit.register(gc.freeze)  # Python's last search for garbage is a twentieth of a cached run
    with writable():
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
    package = "" if name == "init" else "commands."
    status: int = importlib.import_module(f"pytest_mypy_gate.{package}{name}").main(args)
    return status
