"""Running a command on a project, and again if its first attempt cannot stand."""

from __future__ import annotations

import gc
from contextlib import contextmanager
from typing import Callable, Iterator, Mapping, NamedTuple, TypeVar

from pytest_mypy_gate.cache.snapshot import Snapshot, SourcesChanged
from pytest_mypy_gate.cache.store import cache_folder
from pytest_mypy_gate.checking import mode
from pytest_mypy_gate.checking.runner import Context
from pytest_mypy_gate.checking.survey import Survey, survey
from pytest_mypy_gate.settings import Settings
from pytest_mypy_gate.settings.checks import Plan, plan
from pytest_mypy_gate.util.console import Console
from pytest_mypy_gate.util.processes import child_environment
from pytest_mypy_gate.workflow.request import Request
from pytest_mypy_gate.workflow.selection import Selection

T = TypeVar("T")

_MOST_ATTEMPTS = 3  # while files keep changing


class NeedsExactRun(Exception):
    """A quick run is about to blame old code. The text says where."""


class Gate(NamedTuple):
    """The settings, request and context of one attempt at a command."""

    settings: Settings
    request: Request
    context: Context

    def plan(self, recorded_platforms: tuple[str, ...]) -> Plan:
        return plan(self.settings, self.request.python, self.request.platform, recorded_platforms)

    def survey(self, planned: Plan, selection: Selection) -> Survey:
        return survey(self.settings, planned, self.context, sorted(selection.files))


def run(
    command: Callable[[Gate], T],
    settings: Settings,
    request: Request,
    console: Console | None = None,
    unsaved: Mapping[str, bytes] = {},
) -> T:
    """Call a command. It may raise SourcesChanged or NeedsExactRun before it writes anything."""
    console = console or Console(verbose=request.verbose)
    chosen = mode.choose(request.exact, settings.exact, request.use_cache, request.writes_baseline)
    attempts = 1
    with cache_folder(settings.root) as cache, rare_garbage_collection():
        while True:
            context = Context(cache, chosen, Snapshot(child_environment(), unsaved), console)
            try:
                return command(Gate(settings, request, context))
            except NeedsExactRun as doubt:
                console.notice(f"{doubt} An exact run decides, which takes longer.")
                chosen = chosen._replace(exact=True)
            except SourcesChanged:
                if attempts == _MOST_ATTEMPTS:
                    raise
                attempts += 1


@contextmanager
def rare_garbage_collection() -> Iterator[None]:
    """Collect garbage seldom. Among a large baseline's tuples, that takes quadratic time."""
    thresholds = gc.get_threshold()
    gc.set_threshold(1_000_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
