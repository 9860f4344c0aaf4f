"""Running mypy on a project, and fingerprinting what it finds."""

from __future__ import annotations

import functools
import importlib.util
from contextlib import closing
from typing import Callable, Iterable, NamedTuple, Sequence

from pytest_mypy_gate.cache import store
from pytest_mypy_gate.checking import typed_paths
from pytest_mypy_gate.checking.runner import Context, Runner
from pytest_mypy_gate.common.runs import Run
from pytest_mypy_gate.findings import Finding
from pytest_mypy_gate.findings.locate import Locator, Sites
from pytest_mypy_gate.findings.sources import Sources
from pytest_mypy_gate.settings import Settings
from pytest_mypy_gate.settings.checks import Plan
from pytest_mypy_gate.util.targets import Target


class Survey(NamedTuple):
    """The runs and the findings of all targets."""

    runs: tuple[Run, ...]
    findings: dict[Target, list[Finding]]  # of the complete targets
    blockers: dict[Target, list[Finding]]  # of the others
    sources: Sources
    # Whether the survey answers for a file. It may not for one outside the paths asked for.
    covers: Callable[[str], bool]
    # The old lines, as (path, line), at which a quick run has an error that no exact run had.
    unconfirmed: Callable[[Target], set[tuple[str, int]]]

    @property
    def releases(self) -> dict[Target, str]:
        return {run.target: run.release for run in self.runs}

    @property
    def exact(self) -> bool:
        return all(run.exact for run in self.runs)


def survey(settings: Settings, plan: Plan, context: Context, paths: Sequence[str] = ()) -> Survey:
    """Check the project, or as much of it as it takes to answer for `paths`."""
    context.cache.mkdir(parents=True, exist_ok=True)

    @functools.lru_cache(None)
    def read(path: str) -> str | None:
        return _text(context.snapshot.read(path, str(settings.root)))

    runner, locator = Runner(settings, context), Locator(read, _stored_sites(context))
    runs: dict[Target, Run] = {}
    found: dict[Target, list[Finding]] = {}

    def fingerprint(ended: Iterable[Run]) -> None:
        for done in ended:
            twin = next((target for target in runs if _says_the_same(runs[target], done)), None)
            if twin:
                found[done.target] = found[twin]
            elif done.failure:
                found[done.target] = locator.findings(done)
            else:
                found[done.target] = locator.findings(
                    done, settings.ignore_codes, settings.track_ignores
                )
            runs[done.target] = done

    covers: Callable[[str], bool] = lambda path: True  # noqa: E731
    if paths:
        answered = typed_paths.answer(paths, plan, settings, runner.run)
        covers = answered.covers
        fingerprint(answered.runs)
    else:
        with closing(runner.run(plan)) as ended:  # one is fingerprinted while others still run
            fingerprint(ended)
    if locator.has_new_sites and not any(run.failure for run in runs.values()):
        store.save(context.cache / "sites", locator.sites)
    return Survey(
        tuple(runs[target] for target in plan),
        {target: found[target] for target in plan if not runs[target].failure},
        {target: found[target] for target in plan if runs[target].failure},
        Sources(read, (file for done in runs.values() for file in done.files)),
        covers,
        runner.unconfirmed,
    )


def _text(source: bytes | None) -> str | None:
    try:
        return None if source is None else importlib.util.decode_source(source)
    except (SyntaxError, UnicodeError):
        return None


def _stored_sites(context: Context) -> Sites:
    folders = (context.cache, context.borrows_from) if context.mode.reuses_answers else ()
    stored = (store.load(folder / "sites", dict) for folder in folders if folder)
    return next(filter(None, stored), {})


def _says_the_same(one: Run, other: Run) -> bool:
    parts = [(run.failure, run.messages, run.files, run.silenced) for run in (one, other)]
    return parts[0] == parts[1]
