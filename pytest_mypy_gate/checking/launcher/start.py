"""The subprocess's script: `python start.py JOB_FILE`.

It runs under the user's interpreter, so that mypy sees the user's packages and plugins, and
it leaves `sys.path` as the `mypy` command would have it, because mypy searches there.
"""

from __future__ import annotations

import gc
import importlib
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder


class Provisioned:
    """Finds a provisioned mypy and its dependencies without their being on `sys.path`."""

    def __init__(self, home: str) -> None:
        self.home = home

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        # The user's plugins may need a newer typing_extensions than the one installed with mypy.
        if path is not None or (name == "typing_extensions" and PathFinder.find_spec(name)):
            return None
        return PathFinder.find_spec(name, [self.home])


def die_with_parent() -> None:
    """Have the kernel end this process when the gate's end of stdin closes."""
    if sys.platform == "linux":
        import fcntl

        fcntl.fcntl(0, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(0, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)
        try:
            os.read(0, 1)
        except BlockingIOError:
            return
        sys.exit("the gate is gone")


def main() -> None:
    die_with_parent()
    if not getattr(sys.flags, "safe_path", False):
        sys.path[0] = os.devnull  # mypy expects a first entry, and drops it
    sys.path.insert(0, os.path.abspath(os.path.join(__file__, *[os.pardir] * 4)))
    importlib.import_module("pytest_mypy_gate")
    del sys.path[0]

    from pytest_mypy_gate.checking import protocol

    with open(sys.argv[1], "rb") as file:
        job = protocol.decode(file.read(), protocol.Job)
    if job.home:
        sys.meta_path.insert(0, Provisioned(job.home))
    gc.disable()  # mypy makes little garbage, and looking for it takes a tenth of the run
    gc.enable = gc.disable  # newer releases would switch it on again after loading their cache
    try:
        from pytest_mypy_gate.checking.launcher import build
    except Exception as error:
        outcome: protocol.Outcome = protocol.Unfinished(protocol.End.UNTRUSTED, repr(error))
    else:
        # Python would miss a same-size edit of a plugin whose bytecode we had just written.
        sys.dont_write_bytecode = True
        outcome = build.outcome(job)
    # This file is the only evidence of a finished run that the gate accepts.
    with open(job.outcome_file, "wb") as output:
        output.write(protocol.encode(protocol.Reply(outcome)))
    os._exit(0)  # freeing mypy's objects would take seconds


if __name__ == "__main__":
    main()
