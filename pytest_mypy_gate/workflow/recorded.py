"""The project's baseline, as the commands read it."""

from __future__ import annotations

from pytest_mypy_gate.baseline import Baseline, store
from pytest_mypy_gate.settings import Settings
from pytest_mypy_gate.util import GateError
from pytest_mypy_gate.util.targets import HOST_PLATFORM


def read(settings: Settings) -> Baseline:
    return store.read(settings.root / settings.baseline, assumed_platform(settings.platforms))


def read_resolved(settings: Settings) -> Baseline:
    baseline = read(settings)
    if baseline.conflicted:
        raise GateError(
            f"{settings.baseline} has merge conflict markers."
            " Run `mypy-gate prune` to repair it; that accepts no new error."
        )
    return baseline


def platforms(settings: Settings) -> tuple[str, ...]:
    """Return the baseline's platforms, for a command that can do without its entries."""
    try:
        return read(settings).named_platforms
    except GateError:
        return ()


def assumed_platform(usual: tuple[str, ...]) -> str:
    """Return the platform of a baseline or report that names none, given the project's own."""
    return usual[0] if len(usual) == 1 else HOST_PLATFORM
