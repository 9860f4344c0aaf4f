"""Running the command in a fork, which saves most tests the time that Python takes to start it.

mypy still runs in processes of its own. A test that sets a variable of Python's own gets a
freshly started command, as does every test on Windows.
"""

import gc
import os
import subprocess
import sys
import tempfile

from pytest_mypy_gate import cli


def forked_gate(args, folder, env):
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        child = os.fork()
        if child == 0:
            _become_the_command(args, folder, env, out, err)
        _, status = os.waitpid(child, 0)
        assert os.WIFEXITED(status), status
        out.seek(0)
        err.seek(0)
        texts = (out.read().decode(), err.read().decode())
    return subprocess.CompletedProcess(args, os.WEXITSTATUS(status), *texts)


def _become_the_command(args, folder, env, out, err):
    gc.freeze()  # a search for garbage would copy all of pytest's memory
    status = 70  # no status of the gate's
    try:
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(env)
        os.dup2(out.fileno(), 1)
        os.dup2(err.fileno(), 2)
        sys.stdout, sys.stderr = (os.fdopen(n, "w", 1, "utf-8") for n in (1, 2))
        status = cli.main(args)
    except SystemExit as refusal:  # from argparse
        status = refusal.code
    finally:
        os._exit(status)
