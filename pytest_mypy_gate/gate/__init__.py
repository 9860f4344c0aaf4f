"""The gate: commands.py has each command from top to bottom. Here is what they all start from."""

from __future__ import annotations

import functools
import gc
import importlib.util
from contextlib import closing, suppress
from typing import Callable, Iterable, Mapping, NamedTuple, TypeVar

from pytest_mypy_gate.baseline import Baseline, store
from pytest_mypy_gate.findings import Finding
from pytest_mypy_gate.findings.locate import Locator
from pytest_mypy_gate.findings.outline import Sources
from pytest_mypy_gate.gate.typed_paths import Selection
from pytest_mypy_gate.runs import Run, cache
from pytest_mypy_gate.runs.inputs import Snapshot, SourcesChanged
from pytest_mypy_gate.runs.runner import Context
from pytest_mypy_gate.settings import Plan, Settings, checks
from pytest_mypy_gate.util import GateError
from pytest_mypy_gate.util.console import Console
from pytest_mypy_gate.util.processes import child_environment

T = TypeVar("T")
_MOST_ATTEMPTS = 3  # while files keep changing
_WRITE_THE_BASELINE = ("update", "prune", "import")


class Options(NamedTuple):
    """What the user asked for."""

    command: str = "check"
    paths: tuple[str, ...] = ()  # from the project's root; for `update`, also PATH:LINE
    python: str | None = None  # a set of versions, as it was typed
    platform: str | None = None  # a set of platforms, as it was typed
    base: str | None = None
    baseline_at: str | None = None
    allow_revealed: bool = False
    codes: tuple[str, ...] = ()  # for `update`: accept only these
    exact: bool | None = None  # True for --exact, and False for --quick
    use_cache: bool = True
    upgrade: bool = False  # for `prepare`
    verbose: bool = False
    unsaved: Mapping[str, bytes] = {}  # an editor's text for some files, by absolute path


class Gate(NamedTuple):
    """One attempt at a command, and the steps that come before any verdict."""

    settings: Settings
    options: Options
    selection: Selection
    context: Context

    def baseline(self, may_conflict: bool = False) -> Baseline:
        baseline = read_baseline(self.settings, may_conflict)
        self.selection.require_known(self.settings.root, baseline)
        return baseline

    def plan(self, recorded_platforms: tuple[str, ...]) -> Plan:
        """Return the checks to run for each target. Each is a job."""
        python, platform = self.options.python, self.options.platform
        return checks.plan(self.settings, python, platform, recorded_platforms)

    def runs(self, plan: Plan, on_end: Callable[[Run], None] = lambda run: None) -> list[Run]:
        """Run mypy, and return each target's run with its findings. `on_end` gets each at once."""
        folder = self.context.cache
        folder.mkdir(parents=True, exist_ok=True)
        stored = cache.load(folder / "sites", dict) if self.context.reuses_runs else None
        locator, runs = Locator(self.reader(), stored or {}), {}
        with closing(self.selection.answer(self.settings, plan, self.context)) as ended:
            for done in ended:  # one is fingerprinted while others still run
                runs[done.target] = done._replace(findings=self._findings(done, locator))
                on_end(runs[done.target])
        if locator.has_new_sites and not any(done.failure for done in runs.values()):
            cache.save(folder / "sites", locator.sites)
        return [runs[target] for target in plan]

    def _findings(self, run: Run, locator: Locator) -> tuple[Finding, ...]:
        if run.failure:
            return tuple(locator.findings(run.failure.blockers))
        ignored = self.settings.ignore_codes
        found = list(locator.findings(m for m in run.messages if m.code not in ignored))
        for path in (*run.files, *run.silenced) if self.settings.track_ignores else ():
            found += locator.silencing(path, run.comments.get(path, ()), path not in run.silenced)
        return tuple(finding for finding in found if finding.signature.code not in ignored)

    def sources(self, runs: Iterable[Run]) -> Sources:
        return Sources(self.reader(), (file for run in runs for file in run.files))

    def reader(self) -> Callable[[str], str | None]:
        """Return a function that gives a file's text as mypy saw it, or None if it has none."""

        @functools.lru_cache(None)
        def read(path: str) -> str | None:
            source = self.context.snapshot.read(path, str(self.settings.root))
            try:
                return None if source is None else importlib.util.decode_source(source)
            except (SyntaxError, UnicodeError):
                return None

        return read


def run(command: Callable[[Gate], T], settings: Settings, options: Options) -> T:
    """Call a command, and again if a file was saved meanwhile. It raises that before it writes."""
    console = Console(options.verbose)
    selection = Selection.of(options.paths, settings.root, takes_lines=options.command == "update")
    if options.command == "prepare":  # it is how one installs in spite of `provision = false`
        settings = settings._replace(provision=True)
    exact = settings.exact if options.exact is None else options.exact
    exact = exact or not options.use_cache or options.command in _WRITE_THE_BASELINE
    gc.set_threshold(1_000_000)  # among a large baseline's tuples, collecting takes quadratic time
    with cache.cache_folder(settings.root) as folder:

        def attempt() -> T:
            snapshot = Snapshot(child_environment(), options.unsaved)
            context = Context(folder, snapshot, console, exact, options.use_cache, options.upgrade)
            return command(Gate(settings, options, selection, context))

        for _ in range(_MOST_ATTEMPTS - 1):
            with suppress(SourcesChanged):
                return attempt()
        return attempt()


def read_baseline(settings: Settings, may_conflict: bool = False) -> Baseline:
    baseline = store.read(settings.root / settings.baseline, settings.assumed_platform)
    if baseline.conflicted and not may_conflict:
        raise GateError(
            f"{settings.baseline} has merge conflict markers."
            " Run `mypy-gate prune` to repair it; that accepts no new error."
        )
    return baseline
