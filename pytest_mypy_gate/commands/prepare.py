"""`prepare`: install the mypy releases that the targets need."""

from __future__ import annotations

from argparse import Namespace

from pytest_mypy_gate.commands import shell
from pytest_mypy_gate.common import targets
from pytest_mypy_gate.common.prose import inert
from pytest_mypy_gate.environments import checkers, provision
from pytest_mypy_gate.settings.plan import plan
from pytest_mypy_gate.system.console import Console
from pytest_mypy_gate.system.processes import Supervisor


def main(args: Namespace) -> int:
    settings, console = shell.settings_here(), Console()
    for version in targets.versions_of(plan(settings, args.python, args.platform)):
        checker = checkers.choose(version, settings.provision)
        provision.ensure(checker, Supervisor(), console.say)
        print(inert(f"Python {version}: mypy {checker.release} ({checker.home or 'installed'})"))
    return 0
