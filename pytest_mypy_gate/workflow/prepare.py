"""`prepare`: install the mypy releases that the targets need."""

from __future__ import annotations

from typing import Iterator

from pytest_mypy_gate import targets
from pytest_mypy_gate.checking import checkers, provision
from pytest_mypy_gate.checking.processes import Supervisor
from pytest_mypy_gate.console import Console
from pytest_mypy_gate.settings.model import Settings
from pytest_mypy_gate.settings.plan import plan


def prepare(
    settings: Settings, python: str | None, platform: str | None, console: Console
) -> Iterator[str]:
    for version in targets.versions_of(plan(settings, python, platform)):
        checker = checkers.choose(version, settings.provision)
        provision.ensure(checker, Supervisor(), console.say)
        yield f"Python {version}: mypy {checker.release} ({checker.home or 'installed'})"
