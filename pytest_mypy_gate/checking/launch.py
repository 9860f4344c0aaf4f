"""Running the launcher, and again where an unfinished run has a remedy."""

from __future__ import annotations

import os
import re
import shutil
import signal
import sys
from pathlib import Path

from pytest_mypy_gate.checking import protocol
from pytest_mypy_gate.checking.model import Redirect
from pytest_mypy_gate.checking.processes import Supervisor
from pytest_mypy_gate.checking.protocol import Complete, End, Job, Outcome, Unfinished

_LAUNCHER = Path(__file__).parent / "launcher" / "start.py"
_FAULTS = (signal.SIGABRT, signal.SIGSEGV)  # crashes, not kills from outside
_CACHE_MAY_BE_AT_FAULT = (End.CRASHED, End.EXITED, End.UNTRUSTED, End.NEEDS_COLD_RUN)
_NO_ROOM = re.compile(r"No space left|Disk quota exceeded|File too large|not enough space")
_NEARLY_FULL_BYTES = 2**16  # with less room, even the complaint may not have been written

_MOST_ATTEMPTS = 50  # each remedy takes one
_MOST_UNSTABLE = 3
_MOST_OUTDATED = 2  # the first nearly always settles it; after these, start cold


def until_settled(job: Job, folder: Path, supervisor: Supervisor, timeout: float) -> Outcome:
    ends: list[End] = []
    while True:
        may_be_warm = bool(job.other_caches) or any(Path(job.mypy_cache).glob("*"))
        outcome = _launch(job, folder, supervisor, timeout)
        if isinstance(outcome, Complete):
            runs = f", in the last of {len(ends) + 1} runs" if ends else ""
            return outcome._replace(effort=outcome.effort + runs)
        if len(ends) == _MOST_ATTEMPTS:
            return outcome
        ends.append(outcome.end)
        if outcome.remedies and outcome.remedies != job.remedies:
            job = job._replace(remedies=outcome.remedies)
        elif outcome.end is End.OUTDATED:
            if ends.count(End.OUTDATED) > _MOST_OUTDATED:
                job = _from_scratch(job)
        elif outcome.end in _CACHE_MAY_BE_AT_FAULT and may_be_warm:
            job = _from_scratch(job)
        elif outcome.end is not End.UNSTABLE or ends.count(End.UNSTABLE) == _MOST_UNSTABLE:
            return outcome


def _from_scratch(job: Job) -> Job:
    shutil.rmtree(job.mypy_cache, ignore_errors=True)
    return job._replace(other_caches=None)


def environment(redirect: Redirect | None) -> dict[str, str]:
    # Coverage would start in the subprocess of a pytest-cov session, and slow mypy down.
    env = {k: v for k, v in os.environ.items() if not k.startswith(("COV_CORE_", "COVERAGE_"))}
    if redirect and "MYPYPATH" in env:
        env["MYPYPATH"] = env["MYPYPATH"].replace(redirect.checkout, redirect.copy)
    return env


def _launch(job: Job, folder: Path, supervisor: Supervisor, timeout: float) -> Outcome:
    outcome_file = Path(job.outcome_file)
    job_file, log = outcome_file.with_name("job"), outcome_file.with_name("log")
    outcome_file.unlink(missing_ok=True)
    job_file.write_bytes(protocol.encode(job))
    command = [sys.executable, "-X", "utf8", str(_LAUNCHER), str(job_file)]
    status = supervisor.run(command, folder, environment(job.question.redirect), log, timeout)
    if status is None:
        return Unfinished(End.TIMED_OUT)
    if status == 0 and outcome_file.exists():
        outcome = protocol.decode(outcome_file.read_bytes(), protocol.Reply).outcome
        outcome_file.unlink()
    elif -status in _FAULTS:
        outcome = Unfinished(End.CRASHED)
    else:
        outcome = Unfinished(End.KILLED if status < 0 else End.EXITED, status=status)
    if isinstance(outcome, Unfinished) and outcome.end in (End.CRASHED, End.EXITED):
        return _with_last_words(outcome, log)
    return outcome


def _with_last_words(outcome: Unfinished, log: Path) -> Unfinished:
    text = log.read_text("utf-8", "replace")
    if _NO_ROOM.search(text) or shutil.disk_usage(log.parent).free < _NEARLY_FULL_BYTES:
        return Unfinished(End.DISK_FULL, str(log.parent))
    lines = text.splitlines()
    raised = [line for line in lines if re.match(r"[\w.]+(Error|Exception)\b", line)]
    return outcome._replace(said="".join((raised or lines)[-1:]), log=str(log))
