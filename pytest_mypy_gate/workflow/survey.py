"""Running mypy on a tree, and fingerprinting what it finds."""

from __future__ import annotations

import functools
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

from pytest_mypy_gate.checking.model import Run
from pytest_mypy_gate.checking.runner import Runner
from pytest_mypy_gate.console import Console
from pytest_mypy_gate.findings.locate import Locator, read_source
from pytest_mypy_gate.findings.model import Finding
from pytest_mypy_gate.findings.sources import Sources
from pytest_mypy_gate.settings.project import Settings


@dataclass(frozen=True)
class Survey:
    runs: tuple[Run, ...]
    findings: dict[str, list[Finding]]  # of the complete targets
    blockers: dict[str, list[Finding]]  # of the others
    sources: Sources

    @property
    def releases(self) -> dict[str, str]:
        return {run.version: run.release for run in self.runs}


def survey(
    settings: Settings,
    targets: Sequence[str],
    cache_folder: Path,
    console: Console,
    use_cache: bool,
    redirect: Sequence[str] = (),
) -> Survey:
    cache_folder.mkdir(parents=True, exist_ok=True)
    locator = Locator(settings.root, cache_folder / "sites", use_cache)
    runs: dict[str, Run] = {}
    found: dict[str, list[Finding]] = {}
    with closing(
        Runner(settings, cache_folder, console, use_cache, redirect).run(targets)
    ) as ended:
        for run in ended:  # one target is fingerprinted while the others still run
            same = (
                v for v, other in runs.items() if run.messages and run.messages == other.messages
            )
            ignored = () if run.failure else settings.ignore_codes
            found[run.version] = found.get(next(same, "")) or locator.findings(run, ignored)
            runs[run.version] = run
    locator.save()
    files = (file for run in runs.values() for file in run.files)
    return Survey(
        tuple(runs[version] for version in targets),
        {version: found[version] for version in targets if not runs[version].failure},
        {version: found[version] for version in targets if runs[version].failure},
        Sources(functools.partial(read_source, settings.root), files),
    )
