"""The gate itself: survey the project, judge it, and revise the baseline if asked to."""

from __future__ import annotations

import functools
import gc
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Callable, Mapping

from pytest_mypy_gate import git, versions
from pytest_mypy_gate.baseline import legacy, store
from pytest_mypy_gate.baseline.model import Baseline
from pytest_mypy_gate.checking.cache import cache_folder
from pytest_mypy_gate.checking.processes import Supervisor
from pytest_mypy_gate.console import Console
from pytest_mypy_gate.errors import GateError
from pytest_mypy_gate.files import is_under, read_text
from pytest_mypy_gate.findings.model import Finding
from pytest_mypy_gate.reports.model import Change, Report
from pytest_mypy_gate.settings.model import Settings
from pytest_mypy_gate.settings.plan import plan
from pytest_mypy_gate.verdict import merge
from pytest_mypy_gate.verdict.judge import Verdict, judge
from pytest_mypy_gate.verdict.revise import revise
from pytest_mypy_gate.workflow import base, reporting
from pytest_mypy_gate.workflow.survey import Survey, survey


@dataclass(frozen=True)
class Request:
    command: str = "check"  # or update, prune or import
    paths: tuple[str, ...] = ()  # relative to the project
    python: str | None = None
    base: str | None = None
    use_cache: bool = True
    legacy_file: Path | None = None


def targets_of(settings: Settings, python: str | None) -> tuple[str, ...]:
    return settings.python_versions if python is None else versions.parse_set(python)


def blank_report(settings: Settings) -> Report:
    """Return a report that knows the project, and has no results yet."""
    return Report(
        baseline=settings.baseline,
        has_baseline=(settings.root / settings.baseline).exists(),
        fail_on_fixed=settings.fail_on_fixed,
        commit=git.head(settings.root),
        prefix=git.prefix(settings.root),
    )


def run(settings: Settings, request: Request, console: Console) -> Report:
    # A large baseline is millions of tuples; collecting among them would make the time quadratic.
    thresholds = gc.get_threshold()
    gc.set_threshold(1_000_000)
    try:
        with cache_folder(settings.root) as cache:
            return _Gate(settings, request, cache, console).run()
    finally:
        gc.set_threshold(*thresholds)


class _Gate:
    def __init__(self, settings: Settings, request: Request, cache: Path, console: Console) -> None:
        self._settings, self._request, self._cache, self._console = (
            settings,
            request,
            cache,
            console,
        )
        self._targets = targets_of(settings, request.python)
        self._file = settings.root / settings.baseline
        self._blank = replace(blank_report(settings), paths=request.paths)
        self._in_scope = functools.lru_cache(None)(
            lambda path: any(is_under(path, folder) for folder in request.paths or (".",))
        )

    def run(self) -> Report:
        request = self._request
        old = request.legacy_file
        counts = legacy.parse(read_text(old), str(old)) if old else None
        baseline = self._baseline()  # a bad one is refused before the wait for mypy
        found = self._survey(baseline)
        if request.command == "check" or found.blockers:
            return self._report(found, baseline, self._judge(baseline, found))
        accept: Callable[[Finding], bool] = lambda _: request.command == "update"  # noqa: E731
        if counts is not None:
            accept = legacy.covered(counts, found.findings).__contains__
        with Supervisor().locked(self._cache / "baseline.lock"):
            # Read again, since another target's update may have written in the meantime.
            return self._revise(store.read(self._file), found, accept)

    def _baseline(self) -> Baseline:
        request = self._request
        if request.base is not None:
            if request.command != "check":
                raise GateError(
                    f"--base compares with a commit, so it has nothing to {request.command}."
                )
            self._blank = replace(self._blank, baseline="", has_baseline=True, fail_on_fixed=False)
            return base.baseline_at(
                request.base,
                self._settings,
                self._targets,
                self._cache,
                self._console,
                request.use_cache,
            )
        baseline = store.read(self._file)
        if baseline.conflicted and request.command == "check":
            raise GateError(
                f"{self._settings.baseline} has merge conflict markers."
                " Run `mypy-gate prune` to repair it; that accepts no new error."
            )
        return baseline

    def _survey(self, baseline: Baseline) -> Survey:
        """Check the whole project even for a few paths, to follow moves and share the cache."""
        settings, request = self._settings, self._request
        present = tuple(path for path in request.paths if (settings.root / path).exists())
        for path in set(request.paths) - set(present):
            if not any(is_under(entry.signature.path, path) for entry in baseline.entries):
                raise GateError(f"{path} does not exist, in the project or in its baseline.")
        targets = plan(settings, request.python)
        return base.by_version(
            survey(settings, targets, self._cache, self._console, request.use_cache, request.paths)
        )

    def _judge(self, baseline: Baseline, found: Survey) -> dict[str, Verdict]:
        return judge(
            baseline,
            found.findings,
            base.releases(found),
            found.sources,
            self._in_scope,
            found.covers,
        )

    def _report(self, found: Survey, baseline: Baseline, verdicts: Mapping[str, Verdict]) -> Report:
        return reporting.report(self._blank, found, baseline, verdicts, self._settings.ignore_codes)

    def _revise(self, old: Baseline, found: Survey, accept: Callable[[Finding], bool]) -> Report:
        request = self._request
        verdicts = self._judge(old, found)
        # Pruning never adds, so it does not start to record a target either.
        revised = {
            v: x for v, x in verdicts.items() if request.command != "prune" or v in old.releases
        }
        # Entries outside the paths keep the old release's words, so the header keeps its name.
        releases = {
            v: base.releases(found)[v]
            for v in revised
            if not request.paths or v not in old.releases
        }
        is_full_update = request.command == "update" and not request.paths and not request.python
        dropped = old.releases.keys() - set(self._targets) if is_full_update else set()
        drop_fixed = request.command != "import"
        new = revise(old, revised, releases, accept, drop_fixed, dropped)
        if new != old:
            store.write(self._file, new)
        self._blank = replace(self._blank, has_baseline=self._file.exists())
        before = self._report(found, old if request.paths else new, {})
        accepted = {v: list(filter(accept, verdict.new)) for v, verdict in revised.items()}
        removed = {v: x.fixed for v, x in revised.items() if drop_fixed and v in old.releases}
        left = {v: [f for f in verdict.new if not accept(f)] for v, verdict in verdicts.items()}
        known = {v: [*(f for _, f in x.known), *accepted.get(v, ())] for v, x in verdicts.items()}
        notes = [
            f"Python {v} is no longer a target, and left the baseline." for v in sorted(dropped)
        ]
        return replace(
            before,
            new=merge.of_findings(left),
            known=merge.of_findings(known),
            warnings=(*before.warnings, *notes),
            change=Change(
                merge.of_findings(accepted), merge.of_entries(removed), new != old, old.conflicted
            ),
        ).settled()
