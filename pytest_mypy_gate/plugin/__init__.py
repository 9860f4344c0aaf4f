"""The pytest options. Every pytest run imports this module, so it imports nothing of ours.

The gate's own process imports it too, and should not have to wait for pytest to load.
"""

from __future__ import annotations

import os
from argparse import Namespace
from typing import TYPE_CHECKING, Any, Generator

import pluggy

if TYPE_CHECKING:
    import pytest

NAME = "mypy-gate"  # of the test item
MARKER = "mypy_gate"

_hookimpl = pluggy.HookimplMarker("pytest")
_PLUGIN_NAMES = ("pytest_mypy_gate", "pytest_mypy_gate.plugin")
_SWITCHES = {
    "--mypy-gate": "run the tests and the gate, which fails on new mypy errors",
    "--mypy-gate-only": "run the gate alone",
    "--mypy-gate-update": "record today's errors in the baseline; run no tests",
    "--mypy-gate-prune": "drop fixed errors from the baseline; run no tests",
}


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup(NAME).addoption
    for flag, purpose in _SWITCHES.items():
        add(flag, action="store_true", help=purpose)
    add("--mypy-gate-python", metavar="SET", help="the versions: 3.8-3.12, 3.9,3.12 or current")
    add("--mypy-gate-platform", metavar="SET", help="the platforms: linux,win32,darwin or current")
    add("--mypy-gate-base", metavar="REF", help="compare with the merge base of REF")
    add("--mypy-gate-baseline-at", metavar="REF", help="use the baseline of REF's merge base")
    add("--mypy-gate-allow-revealed", action="store_true", help="see `mypy-gate check -h`")
    add("--mypy-gate-format", metavar="NAME", help="what goes to stdout; see `mypy-gate check -h`")
    add("--mypy-gate-report", metavar="NAME:FILE", action="append", help="also write a report file")
    add("--mypy-gate-exact", action="store_true", help="reuse no module of an earlier run")
    add("--mypy-gate-quick", action="store_true", help="reuse modules that no edit concerns")
    add("--mypy-gate-no-cache", action="store_true", help="run exact, and reuse no answer either")
    add("--mypy-gate-verbose", action="store_true", help="show each mypy command and its caching")


@_hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None, Any, None]:
    options = early_config.known_args_namespace
    is_asked_for = _is_asked_for(early_config, options)
    if is_asked_for and runs_alone(options):
        options.no_cov = True  # with no tests, pytest-cov would report 0% and fail the session
    loading = yield
    if is_asked_for and loading.excinfo:
        from pytest_mypy_gate.plugin.session import answer_without_session

        answer_without_session(early_config, loading.excinfo[1])


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", f"{MARKER}: the item that fails on new mypy errors")
    if _is_asked_for(config, config.option):
        from pytest_mypy_gate.plugin import session

        session.register(config)


def runs_alone(options: Namespace) -> bool:
    return bool(options.mypy_gate_only or options.mypy_gate_update or options.mypy_gate_prune)


def typed_words(config: pytest.Config) -> list[str]:
    """Return the command line, with the lines of each `@file` in it as pytest reads them."""
    words = [str(arg) for arg in config.invocation_params.args]
    for word in words:  # the list grows, so a file may name another
        if word.startswith("@") and os.path.isfile(config.invocation_params.dir / word[1:]):
            text = os.fsdecode((config.invocation_params.dir / word[1:]).read_bytes())
            words += [line for line in text.splitlines() if line not in words]
    return words


def _is_asked_for(config: pytest.Config, options: Namespace) -> bool:
    named = [name.strip() for name in options.plugins]
    named = [name for name in named if name.replace("no:", "", 1) in _PLUGIN_NAMES]
    if named:
        return not named[-1].startswith("no:")
    # An option such as --mypy-gate-base asks for the gate when typed, but not from `addopts`.
    is_typed = any(word.startswith("--mypy-gate-") for word in typed_words(config))
    return is_typed or options.mypy_gate or runs_alone(options)
