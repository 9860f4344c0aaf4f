"""`prepare`: install the mypy releases and the dependencies that the targets need."""

from __future__ import annotations

from argparse import Namespace

from pytest_mypy_gate.commands import shell
from pytest_mypy_gate.environments import checkers, provision, requirements
from pytest_mypy_gate.environments.resolved import Resolver
from pytest_mypy_gate.settings import Settings, mypy_config
from pytest_mypy_gate.settings.checks import Plan, plan
from pytest_mypy_gate.util import GateError, inert, targets
from pytest_mypy_gate.util.console import Console
from pytest_mypy_gate.util.processes import Supervisor
from pytest_mypy_gate.util.targets import Target
from pytest_mypy_gate.workflow import recorded


def main(args: Namespace) -> int:
    settings, console = shell.settings_here(), Console()
    planned = plan(settings, args.python, args.platform, recorded.platforms(settings))
    for version in targets.versions_of(planned):
        checker = checkers.choose(version, settings.provision)
        provision.ensure(checker, Supervisor(), console.say)
        print(inert(f"Python {version}: mypy {checker.release} ({checker.home or 'installed'})"))
    if settings.dependencies is None:
        return 0
    folders = (check.folder for check in settings.checks)
    needs = requirements.of_project(settings.root, settings.dependencies, folders)
    resolver, status = Resolver(settings, needs, console.say, args.upgrade), 0
    for target in _to_resolve(settings, planned):
        name = f"Python {targets.describe([target], planned)}" if target else "mypy's plugins"
        try:
            print(inert(f"{name}: packages in {resolver.packages(target).folder}"))
        except GateError as error:  # the other targets may still be of use
            console.notice(f"{name}: {error}")
            status = shell.COULD_NOT_CHECK
    return status


def _to_resolve(settings: Settings, planned: Plan) -> list[Target | None]:
    """Return the targets that get their own packages, and None if plugins need the host's."""
    found: list[Target | None] = []
    for target, checks in planned.items():
        for check in (c for c in checks if settings.resolves_for(c, target.version)):
            found += [target, None] if mypy_config.listed("plugins", check.config) else [target]
    return list(dict.fromkeys(found))
