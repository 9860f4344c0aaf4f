"""Putting into words why a mypy run did not finish, and what to do about it."""

from __future__ import annotations

import re
from typing import Any, Mapping

from pytest_mypy_gate import versions
from pytest_mypy_gate.checking.model import Failure, Message

_TOO_NEW = re.compile(r"only supported in Python|requires Python|you likely need|Python 3\.\d+ ")


def explain(answer: Mapping[str, Any], version: str, timeout: float) -> Failure:
    end = answer["end"]
    said = " ".join(answer.get("said", ())).strip().rstrip(".")
    if end == "blocked":
        return _blocked(tuple(Message(*row) for row in answer["messages"]), said, version)
    if end == "empty" or re.search(r"no \.py\[i\] files", said):
        return Failure(
            "there are no files to check" + (f" ({said})" if said else ""),
            "Check `paths` in [tool.mypy-gate], and mypy's `files` and `exclude`.",
        )
    if end == "refused":
        return Failure(
            f"mypy refused to start: {said}",
            "Check `args` in [tool.mypy-gate] and mypy's config; each release must accept them.",
        )
    if end == "timeout":
        return Failure(
            f"mypy timed out after {timeout:g} seconds", "Raise `timeout` in [tool.mypy-gate]."
        )
    if end == "killed":
        return Failure(
            f"mypy was killed by signal {-answer['status']}",
            "If the machine ran out of memory, lower `jobs` in [tool.mypy-gate].",
        )
    if end == "unstable":
        return Failure("files kept changing while mypy read them", "Run again when they are still.")
    how = "crashed" if end == "crashed" else f"exited with status {answer['status']} unfinished"
    return Failure(
        f"mypy {how}" + (f": {answer['last_words']}" if answer["last_words"] else ""),
        f"Check your mypy plugins, or try another mypy release. Its output is in {answer['log']}.",
    )


def _blocked(blockers: tuple[Message, ...], said: str, version: str) -> Failure:
    text = " ".join([said, *(blocker.text for blocker in blockers)])
    cause, remedy = "an error that blocks checking", "Fix it and run again."
    if "plugin" in text.lower():
        cause = "a plugin that it cannot load"
        remedy = "Install or repair the plugin, or remove it from mypy's `plugins`."
    elif "Duplicate module" in text or "found twice" in text:
        cause = "a duplicate module"
        remedy = "Exclude one copy, add __init__.py files, or set mypy's explicit_package_bases."
    elif any(blocker.code == "syntax" for blocker in blockers):
        cause = "a syntax error"
        if _TOO_NEW.search(text):
            remedy = (
                "If the syntax is too new for this version, narrow python_versions"
                " (or --python) to the versions that the project supports."
            )
        if versions.minor(versions.CURRENT) < versions.minor(version):
            remedy += f" Syntax newer than {versions.CURRENT} needs the gate run on a newer Python."
    return Failure(f"mypy stopped at {cause}" + (f": {said}" if said else ""), remedy, blockers)
