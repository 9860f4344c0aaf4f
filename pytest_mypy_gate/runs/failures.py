"""Putting into words why a run did not finish, and what to do about it."""

from __future__ import annotations

import errno
import re
import shutil
import signal
from pathlib import Path

from pytest_mypy_gate.findings import Message
from pytest_mypy_gate.runs import Failure, Why
from pytest_mypy_gate.util import versions
from pytest_mypy_gate.util.files import as_toml
from pytest_mypy_gate.util.paths import MODULE_SUFFIXES

CRASH_STATUS = 70  # with which the launcher exits after it printed a traceback
_CRASHES = (CRASH_STATUS, -signal.SIGABRT, -signal.SIGSEGV)
_TOO_NEW = re.compile(r"only supported in Python|requires Python|you likely need|Python 3\.\d+ ")
_NO_ROOM = re.compile(r"No space left|Disk quota exceeded|File too large|not enough space")
_NEARLY_FULL_BYTES = 2**16  # with less room, even the complaint may not have been written
_MAKE_ROOM = "Make room on it. .mypy_gate_cache is safe to delete."


def nothing_to_check(where: str) -> Failure:
    remedy = 'Check mypy\'s `files` and `exclude`, or set `paths = ["src"]` in [tool.mypy-gate].'
    return Failure(f"there are no files to check ({where})", remedy, why=Why.EMPTY)


def refused(complaint: str) -> Failure:
    complaint = complaint.strip().rstrip(".")
    if "no .py[i] files" in complaint:
        return nothing_to_check(complaint)
    remedy = "Check `args` in [tool.mypy-gate] and mypy's config; each release must accept them."
    return Failure(f"mypy refused to start: {complaint}", remedy)


def untrusted(oddity: str) -> Failure:
    remedy = "Check your mypy plugins, or upgrade pytest-mypy-gate."
    return Failure(f"mypy's answer cannot be trusted: {oddity}", remedy, why=Why.UNTRUSTED)


def blocked(blockers: tuple[Message, ...], detail: str, version: str) -> Failure:
    detail = detail.strip().rstrip(".")
    text = " ".join([detail, *(blocker.text for blocker in blockers)])
    cause, remedy = "an error that blocks checking", "Fix it and run again."
    if blockers and blockers[0].path.endswith(MODULE_SUFFIXES):
        setting = f"`exclude = [{as_toml(re.escape(blockers[0].path) + '$')}]` in [tool.mypy]"
        remedy = f"Fix it or, if nothing imports it, leave it out with {setting}."
    if "plugin" in text.lower():
        cause = "a plugin that it cannot load"
        remedy = "Install or repair the plugin, or remove it from mypy's `plugins`."
    elif re.search(r"(?i)can(?:no|')t read file", text):
        remedy = "Correct its name in mypy's `files`, or in `paths` or `args` in [tool.mypy-gate]."
    elif "Duplicate module" in text or "found twice" in text:
        cause = "a module that is imported under two names"
        remedy = "Import it under one, or add `explicit_package_bases = true` to mypy's config."
    elif any(blocker.code == "syntax" for blocker in blockers):
        cause = "a syntax error"
        if _TOO_NEW.search(text):
            remedy = (
                "If the syntax is too new for this version, narrow python_versions"
                " (or --python) to the versions that the project supports."
            )
        if versions.minor(versions.CURRENT) < versions.minor(version):
            remedy += f" Syntax newer than {versions.CURRENT} needs the gate run on a newer Python."
    return Failure(f"mypy stopped at {cause}" + (f": {detail}" if detail else ""), remedy, blockers)


def unreadable(package: str, blockers: tuple[Message, ...], version: str) -> Failure:
    return Failure(
        f"mypy cannot read {package}, which claims to suit Python {version}",
        f"Declare an older one for that version, like \"NAME<X; python_version <= '{version}'\", or"
        ' set follow_imports = "skip" and follow_imports_for_stubs = true for it.',
        blockers,
    )


def without_reply(status: int | None, log: Path, timeout: float) -> Failure:
    """Explain a process that left no reply. Its status is None if it took too long."""
    if status is None:
        remedy = f"Add `timeout = {2 * timeout:g}` to [tool.mypy-gate]."
        return Failure(f"mypy timed out after {timeout:g} seconds", remedy)
    if status < 0 and status not in _CRASHES:
        remedy = "If the machine ran out of memory, add `jobs = 1` to [tool.mypy-gate]."
        return Failure(f"mypy was killed by signal {-status}", remedy)
    text = log.read_text("utf-8", "replace")
    if _NO_ROOM.search(text) or shutil.disk_usage(log.parent).free < _NEARLY_FULL_BYTES:
        return Failure(f"the disk that holds {log.parent} is full", _MAKE_ROOM)
    lines = text.splitlines()
    raised = [line for line in lines if re.match(r"[\w.]+(Error|Exception)\b", line)]
    last_words = "".join((raised or lines)[-1:]).strip().rstrip(".")
    how = "crashed" if status in _CRASHES else f"exited with status {status} unfinished"
    remedy = f"Check your mypy plugins, or try another mypy release. Its output is in {log}."
    return Failure(f"mypy {how}: {last_words}".rstrip(": "), remedy, why=Why.CRASHED)


def of_os_error(error: OSError) -> Failure:
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return Failure(f"the disk that holds the cache is full ({error.strerror})", _MAKE_ROOM)
    return Failure(str(error), "Check that the cache folder can be written.")
