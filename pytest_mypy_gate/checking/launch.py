"""Running the launcher, and again where an unfinished run has a remedy."""

from __future__ import annotations

import re
import shutil
import signal
import sys
from pathlib import Path

from pytest_mypy_gate.cache import store
from pytest_mypy_gate.cache.model import Answer
from pytest_mypy_gate.cache.snapshot import SourcesChanged
from pytest_mypy_gate.launcher.protocol import End, Job, Outcome, Reply, Unfinished
from pytest_mypy_gate.util.processes import Supervisor, child_environment

_LAUNCHER = Path(__file__).parent.parent / "launcher" / "start.py"
_FAULTS = (signal.SIGABRT, signal.SIGSEGV)  # crashes, not kills from outside
_CACHE_MAY_BE_AT_FAULT = (End.CRASHED, End.EXITED, End.UNTRUSTED, End.NEEDS_COLD_RUN)
_NO_ROOM = re.compile(r"No space left|Disk quota exceeded|File too large|not enough space")
_NEARLY_FULL_BYTES = 2**16  # with less room, even the complaint may not have been written

_MOST_ATTEMPTS = 50  # each remedy takes one
_MOST_OUTDATED = 2  # the first nearly always settles it; after these, start cold


def until_settled(job: Job, folder: Path, supervisor: Supervisor, timeout: float) -> Outcome:
    if job.reuses_modules and not _has_ledger(job):
        job = job._replace(reuses_modules=False)
    ends: list[End] = []
    while True:
        outcome = _launch(job, folder, supervisor, timeout)
        if isinstance(outcome, Answer):
            runs = f", in the last of {len(ends) + 1} runs" if ends else ""
            return outcome._replace(effort=outcome.effort + runs)
        if outcome.end is End.UNSTABLE:
            raise SourcesChanged(outcome.detail)
        ends.append(outcome.end)
        another = _next_attempt(job, outcome, ends.count(End.OUTDATED))
        if another is None or len(ends) == _MOST_ATTEMPTS:
            return outcome
        job = another


def _has_ledger(job: Job) -> bool:
    folders = filter(None, (job.module_cache, job.first_cache))
    return any(any(Path(folder).glob("ledger-*")) for folder in folders)


def _next_attempt(job: Job, outcome: Unfinished, times_outdated: int) -> Job | None:
    if outcome.remedies and outcome.remedies != job.remedies:
        return job._replace(remedies=outcome.remedies)
    if outcome.end is End.CANNOT_CACHE and job.module_cache:
        return job._replace(module_cache=None, reuses_modules=False)
    if not job.reuses_modules:
        return None
    if outcome.end is End.OUTDATED:
        return job._replace(reuses_modules=times_outdated <= _MOST_OUTDATED)
    return job._replace(reuses_modules=False) if outcome.end in _CACHE_MAY_BE_AT_FAULT else None


def _launch(job: Job, folder: Path, supervisor: Supervisor, timeout: float) -> Outcome:
    reply_file = Path(job.reply_file)
    job_file, log = reply_file.with_name("job"), reply_file.with_name("log")
    reply_file.unlink(missing_ok=True)
    job_file.write_bytes(store.encode(job))
    command = [sys.executable, "-X", "utf8", str(_LAUNCHER), str(job_file)]
    status = supervisor.run(command, folder, child_environment(), log, timeout)
    if status is None:
        return Unfinished(End.TIMED_OUT)
    if status == 0 and reply_file.exists():
        outcome = store.decode(reply_file.read_bytes(), Reply).outcome
        reply_file.unlink()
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
    return outcome._replace(detail="".join((raised or lines)[-1:]), log=str(log))
