"""A survey set against a baseline."""

from __future__ import annotations

import functools
import os
from pathlib import Path
from typing import Callable, Mapping, NamedTuple

from pytest_mypy_gate.baseline import Baseline, Entry
from pytest_mypy_gate.checking.survey import Survey
from pytest_mypy_gate.common.runs import Run
from pytest_mypy_gate.gate import packages
from pytest_mypy_gate.gate.packages import Difference
from pytest_mypy_gate.gate.unchecked import TYPE_IGNORE, UNRESOLVED_IMPORT, LostTypes, unseen_files
from pytest_mypy_gate.matching import Verdict, judge
from pytest_mypy_gate.settings import Settings
from pytest_mypy_gate.util import git
from pytest_mypy_gate.util.paths import Places
from pytest_mypy_gate.util.targets import Target
from pytest_mypy_gate.workflow.gate import NeedsExactRun
from pytest_mypy_gate.workflow.selection import Selection


class TargetJudgement(NamedTuple):
    """The verdict on one complete target, with the entries that it could not check."""

    verdict: Verdict  # its `fixed` holds nothing that is unchecked
    unchecked: Mapping[Entry, str]  # with the reason
    differences: tuple[Difference, ...]
    lost_types: LostTypes


class Judgement(NamedTuple):
    baseline: Baseline
    survey: Survey
    selection: Selection
    by_target: Mapping[Target, TargetJudgement]


def judgement(
    settings: Settings, baseline: Baseline, found: Survey, selection: Selection
) -> Judgement:
    """Match the findings to the entries, and tell which unmatched entries are really fixed."""
    sight = _Sight(settings, baseline, found)
    is_selected = functools.lru_cache(None)(Selection(selection.files).has)
    verdicts = judge(
        baseline, found.findings, found.releases, found.sources, is_selected, sight.answers_for
    )
    by_target = {
        run.target: sight.explained(run, verdicts[run.target], is_selected)
        for run in found.runs
        if not run.failure
    }
    return Judgement(baseline, found, selection, by_target)


def confirm(judged: Judgement) -> None:
    """Raise NeedsExactRun if a quick run blames an old line for an error that no exact run had."""
    for target, result in judged.by_target.items():
        blamed = {(finding.signature.path, finding.line) for finding in result.verdict.new}
        doubtful = blamed and blamed & judged.survey.unconfirmed(target)
        if doubtful:
            path, line = min(doubtful)
            raise NeedsExactRun(f"The quick run blames {path}:{line}, which is unchanged.")


class _Sight:
    """A test of whether mypy was in a position to report an entry again."""

    def __init__(self, settings: Settings, baseline: Baseline, found: Survey) -> None:
        self._settings, self._baseline = settings, baseline
        self._still_stands = functools.lru_cache(None)(found.sources.still_has)
        self._covered = set(filter(found.covers, {e.signature.path for e in baseline.entries}))
        exists = _existence(settings.root, found.sources.files)
        runs = [run for run in found.runs if not run.failure]
        gone = (path for path in self._covered - found.sources.files if not exists(path))
        self._absent = {path for path in gone if self._not_checked_out.holds(path)}
        absent = dict.fromkeys(self._absent, "the file is in a part that is not checked out")
        self._unseen_files = {
            run.target: {**unseen_files(run, self._covered, exists), **absent} for run in runs
        }
        self._out_of_sight = {run.target: self._still_in_unseen_files(run.target) for run in runs}

    def answers_for(self, target: Target, entry: Entry) -> bool:
        """Tell whether an entry may be matched. One that is out of sight excuses no copy."""
        path = entry.signature.path
        is_hidden = path in self._unseen_files[target] and entry in self._out_of_sight[target]
        return path in self._covered and not is_hidden

    def explained(
        self, run: Run, verdict: Verdict, is_selected: Callable[[str], bool]
    ) -> TargetJudgement:
        """Split a verdict's unmatched entries into the fixed and the unchecked."""
        differences = tuple(packages.differences(self._baseline.packages_for(run.target), run))
        lost_types = LostTypes(run, differences, self._unresolved(run, verdict), self._still_stands)
        hidden = (e for e in self._out_of_sight[run.target] if is_selected(e.signature.path))
        reasons = {
            entry: _switched_off(entry.signature.code, self._settings)
            or self._unseen_files[run.target].get(entry.signature.path)
            or lost_types.reason(entry)
            for entry in (*verdict.fixed, *hidden)
        }
        fixed = tuple(entry for entry in verdict.fixed if not reasons[entry])
        unchecked = {entry: reason for entry, reason in reasons.items() if reason}
        return TargetJudgement(verdict._replace(fixed=fixed), unchecked, differences, lost_types)

    def _still_in_unseen_files(self, target: Target) -> set[Entry]:
        """Return the entries for mypy's errors whose statements stand in files that it skipped."""
        files = self._unseen_files[target]
        entries = self._baseline.entries_for(target) if files else []
        return {
            entry
            for entry in entries
            if entry.signature.path in self._absent
            or (entry.signature.path in files and self._is_standing_error(entry))
        }

    def _is_standing_error(self, entry: Entry) -> bool:
        return entry.signature.code != TYPE_IGNORE and self._still_stands(entry.signature)

    def _unresolved(self, run: Run, verdict: Verdict) -> set[str]:
        """Return the files with an import that may have had types when they were recorded."""
        found = {f.signature.path for f in verdict.new if f.signature.code in UNRESOLVED_IMPORT}
        if verdict.fixed and self._not_checked_out:  # `ignore_missing_imports` leaves no error
            found.update(packages.untyped_imports(run))
        return found

    @functools.cached_property
    def _not_checked_out(self) -> Places:
        return Places(git.not_checked_out(self._settings.root))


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
