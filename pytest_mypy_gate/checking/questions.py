"""Putting a check and a target as a question to mypy."""

from __future__ import annotations

import functools
import os
import shlex
from pathlib import Path

from pytest_mypy_gate import git
from pytest_mypy_gate.checking import environments, releases
from pytest_mypy_gate.checking.checkers import Checker
from pytest_mypy_gate.checking.model import Redirect
from pytest_mypy_gate.checking.protocol import Question
from pytest_mypy_gate.errors import GateError
from pytest_mypy_gate.settings import mypy_config
from pytest_mypy_gate.settings.model import Check
from pytest_mypy_gate.targets import Target

_SOURCE_OPTIONS = ("files", "packages", "modules")


class Questions:
    def __init__(self, root: Path, redirect: Redirect | None) -> None:
        self._root = root
        self._redirect = redirect
        self._ignored = functools.lru_cache(None)(self._ask_git)

    def of(self, check: Check, target: Target, checker: Checker) -> Question:
        config = check.config_file
        return Question(
            target=target,
            release=str(checker.release),
            quirks=releases.quirks(checker.release),
            config_file=os.path.relpath(config, check.folder) if config else "",
            args=check.args,
            paths=check.paths,
            discover=check.discover,
            git_ignored=self._git_ignored(check),
            interpreter=self.interpreter(check, target),
            redirect=self._redirect,
        )

    def interpreter(self, check: Check, target: Target) -> str | None:
        return environments.interpreter(check, target.version, self._root, self._real(check.folder))

    def _real(self, folder: Path) -> Path:
        """A copy of the checkout has neither its repository nor its environments."""
        if self._redirect is None:
            return folder
        return Path(self._redirect.checkout, os.path.relpath(folder, self._redirect.copy))

    def _git_ignored(self, check: Check) -> tuple[str, ...] | None:
        section = (check.config_file and mypy_config.read_section(check.config_file)) or {}
        is_set = str(section.get("exclude_gitignore")).lower() in ("true", "yes", "on", "1")
        if is_set or "--exclude-gitignore" in check.args:
            return self._ignored(check.folder, also_tracked=True)
        if check.discover or not (check.paths or any(map(section.get, _SOURCE_OPTIONS))):
            return self._ignored(check.folder, also_tracked=False)
        return ()

    def _ask_git(self, folder: Path, also_tracked: bool) -> tuple[str, ...] | None:
        """Return the ignored modules, and the ignored folders that a search would enter."""
        folder = self._real(folder)
        if git.top(folder) is None:
            return None
        try:
            paths = git.ignored(folder, also_tracked)
        except GateError:
            return None
        return tuple(path.rstrip("/") for path in paths if _could_be_source(path))


def _could_be_source(path: str) -> bool:
    is_skipped = any(part.startswith(".") or part == "__pycache__" for part in path.split("/"))
    return path.endswith((".py", ".pyi", "/")) and not is_skipped


def as_command(question: Question, folder: str) -> str:
    """Write the plain mypy command that asks the same, from the project's root."""
    words = ["mypy", "--python-version", question.target.version]
    words += ["--platform", question.target.platform]
    words += question.args
    words += ["--python-executable", question.interpreter] if question.interpreter else []
    words += [f"--config-file={question.config_file}", *question.paths]
    if not question.paths and (question.discover or not question.config_file):
        words.append(".")
    command = shlex.join(words)
    return command if folder == "." else f"(cd {shlex.quote(folder)} && {command})"
