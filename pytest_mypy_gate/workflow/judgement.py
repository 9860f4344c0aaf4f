"""A survey set against a baseline."""

from __future__ import annotations

import functools
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Callable, Collection, Mapping

from pytest_mypy_gate.baseline.model import Baseline, Entry
from pytest_mypy_gate.checking.model import Run
from pytest_mypy_gate.findings.model import Signature
from pytest_mypy_gate.settings.model import Settings
from pytest_mypy_gate.targets import Target
from pytest_mypy_gate.verdict import packages
from pytest_mypy_gate.verdict.judge import Verdict, judge
from pytest_mypy_gate.verdict.packages import Difference
from pytest_mypy_gate.verdict.unchecked import TYPE_IGNORE, LostTypes, unseen_files
from pytest_mypy_gate.workflow.scope import Scope
from pytest_mypy_gate.workflow.survey import Survey


@dataclass(frozen=True)
class Outcome:
    """What one complete target comes to."""

    verdict: Verdict  # its `fixed` holds nothing that is unchecked
    unchecked: Mapping[Entry, str]  # with the reason
    differences: tuple[Difference, ...]
    lost_types: LostTypes


@dataclass(frozen=True)
class Judgement:
    baseline: Baseline
    survey: Survey
    scope: Scope
    outcomes: Mapping[Target, Outcome]


def judgement(settings: Settings, baseline: Baseline, found: Survey, scope: Scope) -> Judgement:
    runs = [run for run in found.runs if not run.failure]
    in_scope = functools.lru_cache(None)(Scope(scope.reach).has)
    still_stands = functools.lru_cache(None)(found.sources.still_has)  # asked for each target
    covered = set(filter(found.covers, {entry.signature.path for entry in baseline.entries}))
    exists = _existence(settings.root, found.sources.files)
    unseen = {run.target: unseen_files(run, covered, exists) for run in runs}
    # An error that may still be there, out of mypy's sight, excuses no copy of itself.
    hidden = {t: _standing_in(files, baseline, t, still_stands) for t, files in unseen.items()}

    def is_answered(target: Target, entry: Entry) -> bool:
        path = entry.signature.path
        return path in covered and not (path in unseen[target] and entry in hidden[target])

    def outcome(run: Run, verdict: Verdict) -> Outcome:
        differences = tuple(packages.differences(baseline.packages_for(run.target), run))
        lost_types = LostTypes(run, differences, verdict.new, still_stands)
        unmatched = [*verdict.fixed, *(e for e in hidden[run.target] if in_scope(e.signature.path))]
        reasons = {
            entry: _switched_off(entry.signature.code, settings)
            or unseen[run.target].get(entry.signature.path)
            or lost_types.reason(entry)
            for entry in unmatched
        }
        fixed = tuple(entry for entry in verdict.fixed if not reasons[entry])
        unchecked = {entry: reason for entry, reason in reasons.items() if reason}
        return Outcome(replace(verdict, fixed=fixed), unchecked, differences, lost_types)

    verdicts = judge(baseline, found.findings, found.releases, found.sources, in_scope, is_answered)
    outcomes = {run.target: outcome(run, verdicts[run.target]) for run in runs}
    return Judgement(baseline, found, scope, outcomes)


def _standing_in(
    files: Collection[str],
    baseline: Baseline,
    target: Target,
    still_stands: Callable[[Signature], bool],
) -> set[Entry]:
    """Return the entries for mypy's errors whose statements are still in these files."""
    entries = baseline.entries_for(target) if files else []
    inside = (entry for entry in entries if entry.signature.path in files)
    return {e for e in inside if e.signature.code != TYPE_IGNORE and still_stands(e.signature)}


def _switched_off(code: str, settings: Settings) -> str:
    if code in settings.ignore_codes:
        return f"`ignore_codes` has {code}"
    if code == TYPE_IGNORE and not settings.track_ignores:
        return "`track_ignores` is off"
    return ""


def _existence(root: Path, checked: frozenset[str]) -> Callable[[str], bool]:
    """Return a test of whether a file exists, and not just as another name for a checked one.

    After a rename, a link or a disk that ignores case can keep the old name alive.
    """

    @functools.lru_cache(None)
    def checked_by_name() -> dict[str, str]:
        return {os.path.realpath(root / path).lower(): path for path in checked}

    @functools.lru_cache(None)
    def exists(path: str) -> bool:
        if not os.path.isfile(root / path):
            return False
        twin = checked_by_name().get(os.path.realpath(root / path).lower(), path)
        return twin == path or not os.path.samefile(root / path, root / twin)

    return exists
