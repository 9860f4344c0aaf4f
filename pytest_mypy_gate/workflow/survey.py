"""Running mypy on a tree, and fingerprinting what it finds."""

from __future__ import annotations

import functools
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Callable, Sequence

from pytest_mypy_gate.checking.model import Redirect, Run
from pytest_mypy_gate.checking.runner import Runner
from pytest_mypy_gate.console import Console
from pytest_mypy_gate.files import is_under
from pytest_mypy_gate.findings.locate import Locator, read_source
from pytest_mypy_gate.findings.model import Finding
from pytest_mypy_gate.findings.sources import Sources
from pytest_mypy_gate.settings.model import Settings
from pytest_mypy_gate.settings.plan import Plan
from pytest_mypy_gate.targets import Target


@dataclass(frozen=True)
class Survey:
    runs: tuple[Run, ...]
    findings: dict[Target, list[Finding]]  # of the complete targets
    blockers: dict[Target, list[Finding]]  # of the others
    sources: Sources
    # Whether the survey answers for a file. It may not for one outside the paths asked for.
    covers: Callable[[str], bool] = lambda path: True

    @property
    def releases(self) -> dict[Target, str]:
        return {run.target: run.release for run in self.runs}


def survey(
    settings: Settings,
    plan: Plan,
    cache_folder: Path,
    console: Console,
    use_cache: bool = True,
    paths: Sequence[str] = (),
    redirect: Redirect | None = None,
) -> Survey:
    """Check the project, or as much of it as it takes to answer for `paths`."""
    found = _survey(settings, plan, cache_folder, console, use_cache, redirect)
    present = tuple(path for path in paths if (settings.root / path).exists())
    if all(any(is_under(file, path) for file in found.sources.files) for path in present):
        return found
    narrowed = replace(settings, checks=(replace(settings.checks[0], paths=present),))
    found = _survey(narrowed, plan, cache_folder / "paths", console, use_cache, redirect)

    def covers(file: str) -> bool:
        return any(is_under(file, path) for path in paths) or not (settings.root / file).exists()

    return replace(found, covers=covers)


def _survey(
    settings: Settings,
    plan: Plan,
    cache_folder: Path,
    console: Console,
    use_cache: bool,
    redirect: Redirect | None,
) -> Survey:
    cache_folder.mkdir(parents=True, exist_ok=True)
    locator = Locator(settings.root, cache_folder / "sites", use_cache)
    runs: dict[Target, Run] = {}
    found: dict[Target, list[Finding]] = {}
    runner = Runner(settings, cache_folder, console, use_cache, redirect or ())
    with closing(runner.run(list(plan))) as ended:
        for run in ended:  # one target is fingerprinted while the others still run
            twins = [t for t, other in runs.items() if run.messages == other.messages]
            if run.messages and twins:
                found[run.target] = found[twins[0]]
            else:
                ignored = () if run.failure else settings.ignore_codes
                found[run.target] = locator.findings(run, ignored)
            runs[run.target] = run
    locator.save()
    files = (file for run in runs.values() for file in run.files)
    return Survey(
        tuple(runs[target] for target in plan),
        {target: found[target] for target in plan if not runs[target].failure},
        {target: found[target] for target in plan if runs[target].failure},
        Sources(functools.partial(read_source, settings.root), files),
    )
