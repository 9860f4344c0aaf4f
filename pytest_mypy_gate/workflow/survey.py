"""Running mypy on a tree, and fingerprinting what it finds."""

from __future__ import annotations

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Generator, Iterable, Sequence

from pytest_mypy_gate.checking import typed_paths
from pytest_mypy_gate.checking.model import Redirect, Run
from pytest_mypy_gate.checking.runner import Runner
from pytest_mypy_gate.console import Console
from pytest_mypy_gate.findings.locate import Locator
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
    covers: Callable[[str], bool]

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
    cache_folder.mkdir(parents=True, exist_ok=True)
    locator = Locator(settings.root, cache_folder / "sites", use_cache)

    def run(asked: Plan) -> Generator[Run, None, None]:
        return Runner(settings, cache_folder, console, use_cache, redirect).run(asked)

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
        answered = typed_paths.answer(paths, plan, settings, run)
        covers = answered.covers
        fingerprint(answered.runs)
    else:
        with closing(run(plan)) as ended:  # one target is fingerprinted while the others still run
            fingerprint(ended)
    locator.save()
    files = (file for done in runs.values() for file in done.files)
    return Survey(
        tuple(runs[target] for target in plan),
        {target: found[target] for target in plan if not runs[target].failure},
        {target: found[target] for target in plan if runs[target].failure},
        Sources(locator.read, files),
        covers,
    )


def _says_the_same(one: Run, other: Run) -> bool:
    parts = [(run.failure, run.messages, run.files, run.silenced) for run in (one, other)]
    return parts[0] == parts[1]
