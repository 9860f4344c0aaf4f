"""Which checks run for which targets."""

from __future__ import annotations

from typing import Collection, Mapping, Tuple

from pytest_mypy_gate.common import targets, versions
from pytest_mypy_gate.common.errors import GateError
from pytest_mypy_gate.common.targets import Target
from pytest_mypy_gate.settings.model import Check, Settings

Plan = Mapping[Target, Tuple[Check, ...]]  # in the order of the targets


def plan(
    settings: Settings,
    python: str | None = None,
    platform: str | None = None,
    recorded_platforms: Collection[str] = (),
) -> Plan:
    """`python` and `platform` are sets as the user typed them; the last is the baseline's."""
    asked_versions = None if python is None else versions.parse_set(python)
    asked_platforms = None if platform is None else targets.parse_platforms(platform.split(","))
    found: dict[Target, list[Check]] = {}
    usual_platforms = settings.platforms or _default_platforms(settings, recorded_platforms)
    for check in settings.checks:
        for version in _chosen(asked_versions, check.python_versions, settings.python_versions):
            for name in _chosen(asked_platforms, check.platforms, usual_platforms):
                found.setdefault(Target(version, name), []).append(check)
    if not found:
        raise GateError(
            "no check runs for the versions and platforms that were asked for."
            " See python_versions and platforms in [tool.mypy-gate.checks]."
        )
    return {target: tuple(found[target]) for target in targets.ordered(found)}


def _default_platforms(settings: Settings, recorded: Collection[str]) -> Collection[str]:
    """Return the baseline's platforms, or else the host's.

    The baseline also has those that single checks name. They are left out, and the choice is
    such that it stays the same once it has been recorded.
    """
    named = {platform for check in settings.checks for platform in check.platforms}
    others = set(recorded or [targets.HOST_PLATFORM]) - named
    return others or ["linux" if "linux" in named else min(named)]


def _chosen(
    asked: Collection[str] | None, own: Collection[str], usual: Collection[str]
) -> Collection[str]:
    """Choose versions or platforms. A flag replaces the usual set, but narrows a check's own."""
    if not own:
        return asked or usual
    return [item for item in own if asked is None or item in asked]
