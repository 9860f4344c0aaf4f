"""The pytest options. Every pytest run imports this module, so it imports nothing of ours."""

from __future__ import annotations

import os
from argparse import Namespace
from pathlib import Path
from typing import Any, Generator

import pytest

NAME = "mypy-gate"  # of the test item
MARKER = "mypy_gate"

_PLUGIN_NAMES = ("pytest_mypy_gate", "pytest_mypy_gate.plugin")
_SWITCHES = {
    "--mypy-gate": "run the tests and the gate, which fails on new mypy errors",
    "--mypy-gate-only": "run the gate alone",
    "--mypy-gate-update": "record today's errors in the baseline; run no tests",
    "--mypy-gate-prune": "drop fixed errors from the baseline; run no tests",
}
# `--mypy-gate-X` is the command's `--X`. Each has the name of its value, unless it takes none.
_PASSED_ON = {
    **{"python": "SET", "platform": "SET", "base": "REF", "baseline-at": "REF"},
    **{"format": "NAME", "report": "NAME:FILE"},
    **dict.fromkeys(["allow-revealed", "exact", "quick", "no-cache", "verbose"], ""),
}
_ONLY_FOR_CHECK = ("base", "baseline-at", "allow-revealed")


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup(NAME, "mypy-gate (`mypy-gate check -h` explains its flags)").addoption
    for flag, purpose in _SWITCHES.items():
        add(flag, action="store_true", help=purpose)
    for name, value in _PASSED_ON.items():
        kind: Any = {"action": "append", "metavar": value} if value else {"action": "store_true"}
        add(f"--mypy-gate-{name}", help=f"as `mypy-gate check --{name}`", **kind)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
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


def subcommand(options: Namespace, folder: Path, paths: list[Path]) -> list[str]:
    """Return the arguments of `mypy-gate` for options that were typed in `folder`."""
    name = "update" if options.mypy_gate_update else "prune" if options.mypy_gate_prune else "check"
    words = [name, *map(str, paths)]
    for flag, takes_value in _PASSED_ON.items():
        given = getattr(options, f"mypy_gate_{flag}".replace("-", "_"))
        if flag == "report":  # the command may have to run in another folder
            typed = [value.partition(":") for value in given or ()]
            given = [f"{kind}:{folder / file}" if file else kind for kind, _, file in typed]
        # A base that `addopts` or tox.ini names must not keep the baseline from being written.
        if given and (name == "check" or flag not in _ONLY_FOR_CHECK):
            words += [f"--{flag}={value}" for value in given] if takes_value else [f"--{flag}"]
    return words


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
