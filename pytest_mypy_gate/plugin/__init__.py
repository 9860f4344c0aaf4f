"""The pytest options. Every pytest run imports this module, so it imports nothing of ours."""

from __future__ import annotations

import pytest

_NAMES = ("pytest_mypy_gate", "pytest_mypy_gate.plugin")
_SWITCHES = {
    "--mypy-gate": "run the tests and the gate, which fails on new mypy errors",
    "--mypy-gate-only": "run the gate alone",
    "--mypy-gate-update": "record today's errors in the baseline; run no tests",
    "--mypy-gate-prune": "drop fixed errors from the baseline; run no tests",
}


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("mypy-gate").addoption
    for flag, purpose in _SWITCHES.items():
        add(flag, action="store_true", help=purpose)
    add("--mypy-gate-python", metavar="SET", help="the versions: 3.8-3.12, 3.9,3.12 or current")
    add("--mypy-gate-base", metavar="REF", help="compare with the merge base of REF")
    add("--mypy-gate-format", metavar="NAME", help="what goes to stdout; see `mypy-gate check -h`")
    add("--mypy-gate-report", metavar="NAME:FILE", action="append", help="also write a report file")
    add("--mypy-gate-no-cache", action="store_true", help="trust nothing from earlier runs")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "mypy_gate: the item that fails on new mypy errors")
    if _is_asked_for(config):
        from pytest_mypy_gate.plugin.session import GateSession

        config.pluginmanager.register(GateSession(config), "mypy-gate-session")


def _is_asked_for(config: pytest.Config) -> bool:
    named = [name.strip() for name in config.option.plugins]
    named = [name for name in named if name.replace("no:", "", 1) in _NAMES]
    if named:
        return not named[-1].startswith("no:")
    typed = config.invocation_params.args
    # An option such as --mypy-gate-base asks for the gate when typed, but not from `addopts`.
    return any(config.getoption(flag) for flag in _SWITCHES) or any(
        str(arg).startswith("--mypy-gate-") for arg in typed
    )
