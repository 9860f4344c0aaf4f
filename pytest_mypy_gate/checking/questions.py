"""Putting a check and a target as a question to mypy."""

from __future__ import annotations

import functools
import os
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from pytest_mypy_gate.cache.model import Question, Redirect
from pytest_mypy_gate.environments import checkers, interpreters
from pytest_mypy_gate.environments.checkers import Checker
from pytest_mypy_gate.settings import Check, Settings, mypy_config
from pytest_mypy_gate.util import git
from pytest_mypy_gate.util.console import Console
from pytest_mypy_gate.util.paths import relative
from pytest_mypy_gate.util.targets import Target

if TYPE_CHECKING:
    from pytest_mypy_gate.environments.resolved import Resolver


class Questions:
    def __init__(self, settings: Settings, redirect: Redirect | None, console: Console) -> None:
        self._settings, self._redirect, self._console = settings, redirect, console
        self._ask_git = functools.lru_cache(None)(lambda ask, folder: ask(folder))

    def of(self, check: Check, target: Target, checker: Checker) -> Question:
        config = check.config
        question = Question(
            target=target,
            release=checker.release,
            mypy_home=str(checker.home) if checker.home else None,
            config_release=checkers.installed().release,
            config_file=relative(config.path, check.folder) if config else "",
            config_text=config.text if config else "",
            args=check.args,
            paths=check.paths,
            discover=check.discover,
            git_ignored=self._git_ignored(check),
            interpreter=self.interpreter(check, target),
            packages=None,
            plugin_packages=None,
            import_roots=check.import_roots,
            variables=tuple(check.variables.items()),
            redirect=self._redirect,
        )
        if not (self.resolver and self._settings.resolves_for(check, target.version)):
            return question
        packages = self.resolver.packages(target)
        has_plugins = mypy_config.listed("plugins", config)
        others = (root for root in packages.import_roots if Path(root) != self._real(check.folder))
        return question._replace(
            packages=packages.folder,
            plugin_packages=self.resolver.packages(None).folder if has_plugins else None,
            import_roots=(*check.import_roots, *others),
        )

    def interpreter(self, check: Check, target: Target) -> str | None:
        if self._settings.resolves_for(check, target.version):
            return sys.executable  # of which only the standard library remains
        root = self._settings.root
        return interpreters.interpreter(check, target.version, root, self._real(check.folder))

    @functools.cached_property
    def resolver(self) -> Resolver | None:
        """The source of the targets' own packages, if the settings ask for those."""
        if self._settings.dependencies is None:
            return None
        from pytest_mypy_gate.environments import requirements, resolved  # slow to import

        folders = (self._real(check.folder) for check in self._settings.checks)
        root = self._real(self._settings.root)
        needs = requirements.of_project(root, self._settings.dependencies, folders)
        return resolved.Resolver(self._settings, needs, self._console.say)

    def _real(self, folder: Path) -> Path:
        """Return a folder's place in the checkout. A copy has no repository or environments."""
        if self._redirect is None:
            return folder
        return Path(self._redirect.checkout, relative(folder, self._redirect.copy))

    def _git_ignored(self, check: Check) -> tuple[str, ...] | None:
        """Return the ignored modules, and the ignored folders that a search would enter."""
        if mypy_config.is_on("exclude_gitignore", check):
            asked = [git.in_gitignore, git.ignored]
        elif check.discover or not (check.paths or mypy_config.names_sources(check.config)):
            asked = [git.ignored]
        else:
            return ()
        folder = self._real(check.folder)
        if git.top(folder) is None:
            return None
        try:
            paths = [path for ask in asked for path in self._ask_git(ask, folder)]
        except git.Missing:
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
    if question.packages:
        path = os.pathsep.join([*question.import_roots, question.packages])
        command = f"PYTHONPATH={shlex.quote(path)} {command}"
    return command if folder == "." else f"(cd {shlex.quote(folder)} && {command})"
