"""Putting into words why a mypy run did not finish, and what to do about it."""

from __future__ import annotations

import errno
import json
import re

from pytest_mypy_gate.cache.model import Question
from pytest_mypy_gate.common.runs import Failure, Message
from pytest_mypy_gate.launcher.protocol import End, Unfinished
from pytest_mypy_gate.util import versions
from pytest_mypy_gate.util.paths import MODULE_SUFFIXES

_TOO_NEW = re.compile(r"only supported in Python|requires Python|you likely need|Python 3\.\d+ ")
_MAKE_ROOM = "Make room on it. .mypy_gate_cache is safe to delete."


def explain(outcome: Unfinished, question: Question, timeout: float) -> Failure:
    end, detail = outcome.end, outcome.detail.strip().rstrip(".")
    if end is End.BLOCKED:
        return _blocked(outcome.blockers, detail, question.target.version)
    if is_empty(outcome):
        return nothing_to_check(detail or f"in {', '.join(question.paths) or 'the project'}")
    if end is End.REFUSED:
        return Failure(
            f"mypy refused to start: {detail}",
            "Check `args` in [tool.mypy-gate] and mypy's config; each release must accept them.",
        )
    if end is End.TIMED_OUT:
        return Failure(
            f"mypy timed out after {timeout:g} seconds",
            f"Add `timeout = {2 * timeout:g}` to [tool.mypy-gate].",
        )
    if end is End.KILLED:
        return Failure(
            f"mypy was killed by signal {-outcome.status}",
            "If the machine ran out of memory, add `jobs = 1` to [tool.mypy-gate].",
        )
    if end is End.DISK_FULL:
        return Failure(f"the disk that holds {detail} is full", _MAKE_ROOM)
    if end is End.UNTRUSTED:
        return Failure(
            f"the answer of mypy {question.release} cannot be trusted: {detail}",
            "Check your mypy plugins, or upgrade pytest-mypy-gate.",
        )
    how = "crashed" if end is End.CRASHED else f"exited with status {outcome.status} unfinished"
    return Failure(
        f"mypy {how}" + (f": {detail}" if detail else ""),
        f"Check your mypy plugins, or try another mypy release. Its output is in {outcome.log}.",
    )


def is_empty(outcome: Unfinished) -> bool:
    return outcome.end is End.EMPTY or "no .py[i] files" in outcome.detail


def nothing_to_check(where: str) -> Failure:
    return Failure(
        f"there are no files to check ({where})",
        'Check mypy\'s `files` and `exclude`, or add a line like `paths = ["src"]` to'
        " [tool.mypy-gate].",
    )


def of_os_error(error: OSError) -> Failure:
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return Failure(f"the disk that holds the cache is full ({error.strerror})", _MAKE_ROOM)
    return Failure(str(error), "Check that the cache folder can be written.")


def _blocked(blockers: tuple[Message, ...], detail: str, version: str) -> Failure:
    text = " ".join([detail, *(blocker.text for blocker in blockers)])
    cause, remedy = "an error that blocks checking", f"Fix it{_or_exclude(blockers)}."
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


def _or_exclude(blockers: tuple[Message, ...]) -> str:
    if not blockers or not blockers[0].path.endswith(MODULE_SUFFIXES):
        return " and run again"
    pattern = json.dumps(re.escape(blockers[0].path) + "$", ensure_ascii=False)
    return f" or, if nothing imports it, leave it out with `exclude = [{pattern}]` in [tool.mypy]"
