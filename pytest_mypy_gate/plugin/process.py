"""Running `mypy-gate` in a process that tests cannot disturb, and reading its report.

This file is also run as a script, which is the command's parent: see `keep`.
"""

from __future__ import annotations

import json
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen  # bound now, since a test may replace them
from threading import Thread
from typing import Any, Mapping, NamedTuple, Sequence

# Not `-m`, with which a module in the working folder could hide one that the gate needs.
_MYPY_GATE = f"""\
import sys
sys.path[:] = [*filter(None, sys.path), {str(Path(__file__).parents[2])!a}]
sys.stdout.reconfigure(encoding="utf-8")
from pytest_mypy_gate.cli import main
sys.exit(main())
"""
_DETACH = """\
import sys
sys.path[:] = filter(None, sys.path)
import subprocess
subprocess.Popen(sys.argv[1:], stdin=0, stdout=1, stderr=2)
"""
_SECONDS_TO_CLEAN_UP = 2  # GitHub kills a cancelled step 2.5 s after its last signal
_NO_ANSWER = "Incomplete: the gate's process ended without an answer"


class Outcome(NamedTuple):
    """What the command said."""

    status: str = "incomplete"
    summary: str = _NO_ANSWER
    text: str = _NO_ANSWER + "\n"
    blamed: tuple[str, ...] = ()  # the files with new errors
    for_machines: str = ""  # annotations, or the document that --format names
    step_summary: str = ""


class Process:
    """One run of the command. Its output waits in `folder`, which goes when it is stopped."""

    def __init__(
        self, words: Sequence[str], folder: Path, env: Mapping[str, str], **options: Any
    ) -> None:
        self._folder = folder
        if env.get("GITHUB_STEP_SUMMARY"):  # held back, since this run may not be the last word
            env = {**env, "GITHUB_STEP_SUMMARY": str(folder / "step")}
        # The JSON is written last, so it says `passed` only if all other reports were written.
        reports = [f"--report={name}:{folder / name}" for name in ("text", "json")]
        command = [sys.executable, "-X", "utf8", "-c", _MYPY_GATE, *words, *reports]
        keeper = [sys.executable, "-S", __file__, str(folder), *command]
        # The go-between ends at once, so pytest has no child for a test's os.wait() to find.
        go_between = [sys.executable, "-S", "-W", "ignore", "-c", _DETACH, *keeper]
        process: Any = Popen(go_between, bufsize=0, env=env, stdin=PIPE, stdout=PIPE, **options)
        process.wait()
        self._to_keeper, self._from_keeper = process.stdin, process.stdout

    def wait(self) -> Outcome:
        """Wait for the command to end, and meanwhile pass on its log."""
        waiting = Thread(target=self._from_keeper.read, args=[1], daemon=True)
        waiting.start()
        shown = 0
        while True:
            has_ended = not waiting.is_alive()
            log = self._read("log")
            sys.stderr.write(log[shown:])
            sys.stderr.flush()
            shown = len(log)
            if has_ended:
                return self._outcome()
            waiting.join(0.1)

    def _outcome(self) -> Outcome:
        if not self._read("json"):
            return Outcome()
        report, text, stdout = json.loads(self._read("json")), self._read("text"), self._read("out")
        return Outcome(
            report["status"],
            report["summary"],
            text,
            blamed=tuple(error["path"] for error in report["new"]),
            for_machines=stdout[len(text) :] if stdout.startswith(text) else stdout,
            step_summary=self._read("step"),
        )

    def _read(self, name: str) -> str:
        try:
            return (self._folder / name).read_text("utf-8", "replace")
        except FileNotFoundError:
            return ""

    def stop(self) -> None:
        # Closing is not enough, since a process that a test forked holds the pipe too.
        with suppress(OSError), self._to_keeper:
            self._to_keeper.write(b".")
        with self._from_keeper:
            self._from_keeper.read()
        shutil.rmtree(self._folder, ignore_errors=True)


def keep(folder: str, *command: str) -> None:
    """Run the command, write a byte when it ends, and stop it if the session ends first.

    This lasts as long as the session. A pytest that is a container's first process has adopted
    it, and a test that waits for a child of its own must not get this one.
    """
    with open(os.path.join(folder, "out"), "wb") as stdout:
        process = Popen(command, stdin=DEVNULL, stdout=stdout)

    def tell_its_end() -> None:
        process.wait()
        with suppress(OSError):
            os.write(sys.stdout.fileno(), b".")

    Thread(target=tell_its_end, daemon=True).start()
    try:
        os.read(sys.stdin.fileno(), 1)  # a byte if the session says stop, none if it was killed
        process.terminate()
        process.wait(_SECONDS_TO_CLEAN_UP)
    finally:
        process.kill()
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(0)  # with no traceback after Ctrl-C or a timeout


if __name__ == "__main__":
    keep(*sys.argv[1:])
