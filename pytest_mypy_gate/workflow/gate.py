"""The way into the gate, for the command and for the pytest plugin."""

from __future__ import annotations

import gc

from pytest_mypy_gate.checking.cache import cache_folder
from pytest_mypy_gate.console import Console
from pytest_mypy_gate.reports.model import Report
from pytest_mypy_gate.settings.model import Settings
from pytest_mypy_gate.workflow import check, record
from pytest_mypy_gate.workflow.context import Context
from pytest_mypy_gate.workflow.request import Request

__all__ = ["Request", "run"]

_COMMANDS = {
    "check": check.check,
    "update": record.update,
    "prune": record.prune,
    "import": record.adopt,
}


def run(settings: Settings, request: Request, console: Console | None = None) -> Report:
    """Run a command, in a process that is the gate's own."""
    console = console or Console(verbose=request.verbose)
    # A large baseline is millions of tuples; collecting among them makes the time quadratic.
    gc.set_threshold(1_000_000)
    with cache_folder(settings.root) as cache:
        return _COMMANDS[request.command](Context(settings, request, cache, console))
