"""The subprocess's script: `python start.py JOB_FILE REPLY_FILE`.

It runs under the user's interpreter, so that mypy sees the user's packages and plugins, and
it leaves `sys.path` as the `mypy` command would have it, because mypy searches there.
"""

from __future__ import annotations

import gc
import importlib
import os
import pickle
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
    gc.disable()  # mypy makes little garbage, and looking for it takes a tenth of the run
    gc.enable = gc.disable  # newer releases would switch it on again after loading their cache
    die_with_parent()
    if not getattr(sys.flags, "safe_path", False):
        sys.path[0] = os.devnull  # mypy expects a first entry, and drops it
    sys.path.insert(0, os.path.abspath(os.path.join(__file__, *[os.pardir] * 3)))
    importlib.import_module("pytest_mypy_gate")
    del sys.path[0]

    from pytest_mypy_gate.runs import Job, Run, failures

    job_file, reply_file = sys.argv[1:]
    with open(job_file, "rb") as file:
        job: Job = pickle.load(file)
    if job.environment.mypy_home:
        sys.meta_path.insert(0, Provisioned(job.environment.mypy_home))
    reply: Run | Job | None
    try:
        from pytest_mypy_gate.launcher import build
    except Exception as error:
        reply = Run(job.target, job.environment.release, failures.untrusted(repr(error)))
    else:
        # Python would miss a same-size edit of a plugin whose bytecode we had just written.
        sys.dont_write_bytecode = True
        reply = build.reply_to(job)

    if reply:  # this file is the only evidence of a finished run that the gate accepts
        with open(reply_file, "wb") as output:
            pickle.dump(reply, output)
    sys.stdout.flush()
    sys.stderr.flush()  # a crash's traceback is for the log
    os._exit(0 if reply else failures.CRASH_STATUS)  # freeing mypy's objects would take seconds


if __name__ == "__main__":
    main()
